#include "quantize/quantize_mixed_row.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "quantize/quantize_row.h"

namespace edgefm::quantize {
namespace {

LevelGrid make_mixed_grid(uint32_t code) {
  if (code == format::kZeroBits) return {};
  if (code == format::kEightBits) return {-127, 127, 1};
  const auto half_step = static_cast<float>(format::get_implied_bit(code));
  return {half_step - 128, 128 - half_step, 2 * half_step};
}

// Ascending, from where the peak is clipped to where the top level is unused. `peak` is in units.
std::vector<float> list_mixed_multipliers(uint32_t code, float peak, float limit) {
  constexpr size_t kMaxCount = 8;
  const float first = peak / 128 *
                      (code == format::kTwoBits    ? 0.6F
                       : code == format::kFourBits ? 0.8F
                                                   : 1);
  const float step = std::max(first * (code == format::kTwoBits ? 0.15F : 0.06F), 1.0F);
  std::vector<float> multipliers{std::clamp(std::floor(first), 1.0F, limit)};
  while (multipliers.size() < kMaxCount && multipliers.back() < std::min(peak / 64, limit)) {
    const float next = multipliers[0] + step * static_cast<float>(multipliers.size());
    multipliers.push_back(std::min(std::rint(next), limit));
  }
  return multipliers;
}

void store_mixed_factors(std::span<const float> levels, uint32_t code, uint8_t* stored) {
  std::fill_n(
      stored,
      format::count_slices(code) * format::count_slice_bytes(static_cast<uint32_t>(levels.size())),
      0);
  for (uint32_t i = 0; code != format::kZeroBits && i < levels.size(); ++i) {
    const auto [byte_offset, shift] = format::locate_factor_pair(code, i / 2);
    const auto bits = static_cast<uint32_t>(static_cast<int32_t>(levels[i]));
    stored[byte_offset + i % 2] |= (bits & format::get_stored_mask(code)) >> shift;
  }
}

}  // namespace

float quantize_mixed_row(const format::Table& table, const FixedPointPlan& plan,
                         const float* factors, float linear, RowStatistics statistics,
                         uint32_t code, uint8_t* row) {
  const std::span vector(factors, table.width());
  const float peak = std::abs(std::ranges::max(vector, {}, [](float x) { return std::abs(x); }));
  const std::vector<float> multipliers =
      code == format::kZeroBits
          ? std::vector<float>{1}
          : list_mixed_multipliers(
                code, peak / plan.units.factor,
                static_cast<float>(std::min(plan.max_multiplier, format::kMaxMixedMultiplier)));
  const RoundedFactors rounded =
      round_with_multipliers(vector, make_mixed_grid(code), multipliers, plan, statistics);
  // Some levels are never 0, so only the multiplier can make a row zero.
  const float multiplier =
      code == format::kZeroBits || peak == 0 ? 0 : multipliers[rounded.scale_index];

  // The multiplier is also the low bits of the linear weight.
  constexpr double kLinearStep = format::kMaxMixedMultiplier + 1;
  const double level = compute_stored_linear(table, vector, linear, statistics, rounded.levels,
                                             multiplier * plan.units.factor) /
                       plan.units.linear;
  const double header =
      multiplier + kLinearStep * std::clamp(std::rint((level - multiplier) / kLinearStep),
                                            INT16_MIN / kLinearStep, -1 - INT16_MIN / kLinearStep);
  if (row != nullptr) {
    format::store(row, static_cast<int16_t>(header));
    store_mixed_factors(rounded.levels, code, row + format::kMixedHeaderBytes);
  }
  return rounded.error + static_cast<float>(std::pow((level - header) * plan.units.linear, 2));
}

}  // namespace edgefm::quantize
