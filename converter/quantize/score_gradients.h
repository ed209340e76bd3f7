// The derivatives of a raw score with respect to the table rows that it reads.
#pragma once

#include <cstdint>
#include <vector>

#include "model/float_model.h"

namespace edgefm::quantize {

struct EntryGradient {
  uint32_t field = 0;  // as in the input row
  uint32_t table = 0;  // of the entry's factors
  uint32_t table_row = 0;
  double linear = 0;  // the derivative with respect to its linear weight; never 0
  // That with respect to its stored factors, which include sqrt(`pair_scale`), divided by `linear`.
  // In the order of the model's table.
  std::vector<double> factors;
};

struct ScoreGradients {
  double raw_score = 0;
  std::vector<EntryGradient> entries;
};

// Whether every field is a category with the same number of factors, all of which interact, and any
// hidden layers have ReLU.
bool has_score_gradients(const model::FloatModel& model);

// For a model that has_score_gradients, and that outlives it.
class GradientEvaluator {
 public:
  explicit GradientEvaluator(const model::FloatModel& model);

  ScoreGradients compute_gradients(const edgefm_row& row) const;

 private:
  struct Entry;

  double add_pair_gradients(std::vector<Entry>& entries) const;
  double add_mlp_gradients(std::vector<Entry>& entries) const;

  const model::FloatModel* model_;
  // By field: whether the MLP reads its stored factors, and not a precomputed first-layer table.
  std::vector<bool> is_mlp_input_;
};

}  // namespace edgefm::quantize
