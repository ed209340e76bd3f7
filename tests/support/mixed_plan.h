#pragma once

#include "mixed_rows.h"
#include "serialize/pack.h"
#include "support/random_model.h"

namespace edgefm::testing {

// An int8 plan with a random width for each row. Every third field keeps a plain table.
inline serialize::PackPlan make_mixed_plan(const model::FloatModel& model, uint32_t seed = 1) {
  Random random(seed);
  serialize::PackPlan plan{format::Precision::Int8};
  plan.inputs.values = quantize::InputProfile::Values::kOneHot;
  plan.inputs.entry_count = 10;
  for (size_t index = 0; index < model.fields.size(); ++index) {
    if (index % 3 == 2) continue;
    std::vector<uint8_t>& codes = plan.row_widths[model.fields[index].factors.value_or(0)];
    codes.resize(model.fields[index].get_row_count());
    for (uint8_t& code : codes) code = static_cast<uint8_t>(random.below(format::kWidthCodeCount));
  }
  return plan;
}

}  // namespace edgefm::testing
