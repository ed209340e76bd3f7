// Validation, early stopping and hyperparameter search.
#pragma once

#include "trainers/fm/examples.h"
#include "trainers/fm/labels.h"
#include "trainers/fm/options.h"
#include "trainers/fm/prior.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// The examples' labels are normalized. `prior` is null except in a warm start. Throws an Error if
// training diverges.
Weights fit_weights(const WeightLayout& layout, const Examples& examples,
                    const features::LabelScale& labels, const TrainOptions& options,
                    const Prior* prior);

}  // namespace edgefm::fm
