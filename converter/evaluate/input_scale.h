// Estimates the magnitude of a model's input values when there are no sample rows.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "model/float_model.h"

namespace edgefm::evaluate {

struct ValueRange {
  float low = 0;
  float high = 1;
};

// The ranges of the entries' values, from the training statistics and the dense encoders.
class InputRanges {
 public:
  explicit InputRanges(const model::FloatModel& model);

  // Empty for an id whose value is 1, and for a dense column of unknown range.
  std::optional<ValueRange> find_range(uint32_t field, uint32_t id) const;

 private:
  const model::FloatModel* model_;
  std::map<std::pair<uint32_t, uint32_t>, ValueRange> recorded_;
};

// Quantization error grows with the input values, and a model of unscaled inputs cancels large
// terms. Synthetic rows cannot reproduce that, so the terms that such inputs reach stay float32.
struct UnscaledInputs {
  std::string evidence;        // a clause for the user
  bool affects_pairs = false;  // otherwise the inputs reach only the MLP and the linear term
};

std::optional<UnscaledInputs> detect_unscaled_inputs(const model::FloatModel& model);

// Whether some entries are known to have values other than 1.
bool has_numeric_inputs(const model::FloatModel& model);

}  // namespace edgefm::evaluate
