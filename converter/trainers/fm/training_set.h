// Examples, with the data needed to export their weights as the user's model.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/line_reader.h"
#include "io/training_table.h"
#include "model/float_model.h"
#include "model/row_batch.h"
#include "trainers/fm/examples.h"
#include "trainers/fm/labels.h"
#include "trainers/fm/options.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// Where a feature lies in the model. The examples hold (the user's value - center) * scale.
struct FeatureOrigin {
  uint32_t field = 0;
  uint32_t id = 0;
  float scale = 1;
  uint32_t entry_field = 0;  // in sparse rows, the field of the feature's entries
  double center = 0;         // if not 0, every example has the feature once
};

struct TrainingSet {
  std::string name;  // for messages
  format::Task task = format::Task::Regression;
  Examples examples;
  std::vector<FeatureOrigin> origins;    // by feature
  std::vector<uint32_t> feature_counts;  // by feature: its occurrences in the training data
  model::FloatModel outline;   // id space, fields, encoders and label; weights only in a warm start
  bool shares_tables = false;  // all fields have field 0's

  bool is_warm_start() const { return !outline.tables.empty(); }
};

// From libsvm or libffm rows. Each feature's values are standardized, whatever their unit.
TrainingSet make_sparse_training_set(io::LineReader lines, const TrainOptions& options);

// Chooses and logs the columns' roles, and learns their encoders.
TrainingSet make_table_training_set(io::Table table, const TrainOptions& options);

// With a `sign` of 1, turns the weights of centered values into those of uncentered ones. With -1,
// the reverse.
void fold_centers(const TrainingSet& set, const WeightLayout& layout, int sign, Weights& weights);

// Folds all centering and scaling into the weights, so that the model takes the user's rows and
// gives the user's units. In a warm start, an id that no row trains keeps its weights exactly.
model::FloatModel export_model(const TrainingSet& set, const WeightLayout& layout, Weights weights,
                               const features::LabelScale& labels);

}  // namespace edgefm::fm
