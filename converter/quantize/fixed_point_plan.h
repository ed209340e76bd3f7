// Chooses the units of a model's fixed-point embedding rows, or decides that they would be less
// accurate than float scales.
#pragma once

#include <cstdint>
#include <optional>

#include "model/float_model.h"
#include "table_rows.h"

namespace edgefm::quantize {

// What is known about the rows that a model will score.
struct InputProfile {
  enum class Values { kUnknown, kOneHot, kReal };

  Values values = Values::kUnknown;
  uint32_t entry_count = 0;  // of a long row, with global ids; 0 if unknown
};

struct FixedPointPlan {
  format::FixedPointUnits units{};
  int32_t max_multiplier = 0;
};

// For a model whose fields all have factors. `precision` is int8 or int4. Rows are folded unless
// the model is an FFM.
std::optional<FixedPointPlan> plan_fixed_point(const model::FloatModel& model,
                                               format::Precision precision, InputProfile profile);

// The same for a model with mixed-width tables. Their rounding error is large anyway, so this
// rejects only real values and weights out of range.
std::optional<FixedPointPlan> plan_mixed_rows(const model::FloatModel& model, InputProfile profile);

}  // namespace edgefm::quantize
