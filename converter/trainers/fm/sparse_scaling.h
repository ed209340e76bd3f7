// Standardizes the values of libsvm and libffm rows.
#pragma once

#include "trainers/fm/options.h"
#include "trainers/fm/training_set.h"

namespace edgefm::fm {

// Chooses each feature's center and scale from the training rows, applies them to all rows, and
// records the value ranges in `set.outline`. It may add linear-only features.
void standardize_sparse_values(TrainingSet& set, const TrainOptions& options);

}  // namespace edgefm::fm
