#pragma once

#include <cstdint>
#include <span>

#include "format.h"
#include "quantize/calibration.h"
#include "quantize/fixed_point_plan.h"

namespace edgefm::quantize {

// Where factor `d` of an FFM row's part for `field` is stored.
constexpr uint32_t compute_ffm_position(uint32_t fields, uint32_t field, uint32_t d) {
  return (d / format::kFfmGroup * fields + field) * format::kFfmGroup + d % format::kFfmGroup;
}

// Adding 1.5 * 2^23 rounds to an integer, with no library call.
template <typename T>
auto round_to_integer(const T& x) {
  return (x + 0x1.8p23F) - 0x1.8p23F;
}

// Writes one row of `table`, whose factors start at `row`. Whatever precedes the row must be
// written already. `factors` has `table.width()` elements, in stored order.
void quantize_row(const format::Table& table, const float* factors, float linear, uint8_t* row,
                  RowStatistics statistics = {});

// The same for a fixed-point table, whose bytes start as zeros.
void quantize_fixed_point_row(const format::Table& table, const FixedPointPlan& plan,
                              const float* factors, float linear, uint8_t* row,
                              RowStatistics statistics);

// As ErrorFeedback::round_factors, with the scales that `multipliers` have under `plan`.
RoundedFactors round_with_multipliers(std::span<const float> factors, LevelGrid grid,
                                      std::span<const float> multipliers,
                                      const FixedPointPlan& plan, RowStatistics statistics);

// The linear weight to store with `levels` times `scale`, which replace `factors`: corrected for
// their mean error, and folded if `table` is.
double compute_stored_linear(const format::Table& table, std::span<const float> factors,
                             float linear, RowStatistics statistics, std::span<const float> levels,
                             float scale);

// Rounds to the nearest f16. Subnormals are flushed to zero, as the format requires.
uint16_t narrow_to_half(float value);

}  // namespace edgefm::quantize
