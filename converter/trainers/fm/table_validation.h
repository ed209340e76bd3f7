// Explicit validation rows for a model that trains on a table.
#pragma once

#include <string_view>

#include "trainers/fm/options.h"
#include "trainers/fm/training_set.h"

namespace edgefm::fm {

// Appends `options.validation_rows` to the examples, encoded as the trained model will encode
// them. `weight_name` is the training table's column of sample weights, or empty.
void append_table_validation_rows(TrainingSet& set, std::string_view weight_name,
                                  const TrainOptions& options);

}  // namespace edgefm::fm
