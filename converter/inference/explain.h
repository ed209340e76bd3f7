// Splits any model's raw score into terms that add up to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "edgefm/score.h"
#include "model/float_model.h"

namespace edgefm::inference {

// One entry of a row, or one whole list, as a field name and a raw value.
struct Input {
  std::string field;  // the field's name or number; empty where fields do not matter
  std::string value;  // the raw value if the input or the model has it, otherwise "#" and the id
};

struct Explanation {
  struct Linear {
    Input input;
    double contribution = 0;
  };
  struct Pair {
    Input first;
    Input second;
    double contribution = 0;
  };

  double prediction = 0;
  double raw = 0;  // the sum of the members below
  double bias = 0;
  std::vector<Linear> linear;  // all terms, by descending magnitude
  std::vector<Pair> pairs;     // the largest, by descending magnitude
  double other_pairs = 0;
  double mlp = 0;
};

class Explainer {
 public:
  // `model` is usually unpack(loaded.image()), which has the weights that the runtime reads.
  explicit Explainer(model::FloatModel model);

  // A quantized MLP also rounds its activations. Given the runtime's raw score, the MLP's share
  // includes that rounding, so that the terms add up to that score. `texts` is empty, or has an
  // element for each entry.
  Explanation explain(const edgefm_row& row, size_t pair_count,
                      std::optional<float> runtime_raw = {},
                      std::span<const std::string> texts = {}) const;

 private:
  Input describe(const edgefm_row& row, uint32_t entry, std::span<const std::string> texts) const;

  model::FloatModel model_;
  std::vector<std::map<uint32_t, std::string>> names_;  // raw values, by field and id
};

// Human-readable text with one line per term.
std::string format_explanation(const Explanation& explanation);

// The keys are the members' names.
nlohmann::ordered_json make_explanation_json(const Explanation& explanation);

}  // namespace edgefm::inference
