// Trains FM, FFM and DeepFM. The same data, options and seed give the same model.
#pragma once

#include <string>

#include "io/training_table.h"
#include "model/float_model.h"
#include "trainers/fm/options.h"

namespace edgefm::fm {

// The model has a field and an encoder for each column that it uses.
model::FloatModel train_on_table(io::Table table, const TrainOptions& options);

// From libsvm or libffm rows, whose ids the model keeps, or from a table.
model::FloatModel train_on_file(const std::string& path, const TrainOptions& options);

}  // namespace edgefm::fm
