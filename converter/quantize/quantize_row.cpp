#include "quantize/quantize_row.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "table_rows.h"

namespace edgefm::quantize {
namespace {

using Factors = Eigen::Map<const Eigen::ArrayXf>;

// Products of two scales stay normal numbers, which many processors need to run at full speed.
constexpr float kMinScale = 0x1p-60F;
constexpr float kMinLinearMagnitude = 0x1p-90F;
// An f16 row peaks at up to this, leaving 24 binary orders of normal numbers below.
constexpr float kMaxHalfLevel = 4096;

enum class Rounding { kNearest, kAwayFromZero };

// Stores the top `stored` bytes of the float32 at `word`, and returns the float that results.
float store_top_bytes(float value, uint32_t stored, Rounding rounding, uint8_t* word) {
  const uint32_t step = 1U << (32 - 8 * stored);
  const uint32_t low = format::load<uint32_t>(word) & (step - 1);
  const uint32_t rounding_offset = rounding == Rounding::kNearest ? step / 2 : step - 1;
  uint32_t bits = ((format::bit_cast<uint32_t>(value) - low + rounding_offset) & ~(step - 1)) | low;
  if (std::isinf(format::bit_cast<float>(bits & 0xFF800000U))) bits -= step;
  std::memcpy(word, &bits, sizeof(bits));
  return format::bit_cast<float>(bits);
}

float raise_to_magnitude(float value, float magnitude) {
  return std::copysign(std::max(std::abs(value), magnitude), value);
}

// The scale that minimizes the squared error with levels -8 to 7. Its sign selects the side with
// the extra level. Clipping the peak for a finer step often reduces the error.
float search_int4_scale(const Factors& factors) {
  const float low = factors.minCoeff();
  const float high = factors.maxCoeff();
  const float peak = raise_to_magnitude(high > -low ? high : low, kMinScale);
  float best_scale = peak / -8;
  float best_gain = 0;
  for (int quarters = 24; quarters <= 40; ++quarters) {
    for (const float sign : {-1.0F, 1.0F}) {
      const float peak_level = sign * static_cast<float>(quarters) / 4;
      const auto unit_factors = factors * (1 / peak);
      const auto levels = round_to_integer((unit_factors * peak_level).max(-8.0F).min(7.0F));
      // With the least-squares scale for these levels, the error is |factors|^2 minus the gain.
      const float dot_product = (levels * unit_factors).sum();
      const float scale = dot_product / std::max(levels.square().sum(), 1.0F);
      if (dot_product * scale > best_gain) {
        best_gain = dot_product * scale;
        best_scale = scale * peak;
      }
    }
  }
  return best_scale;
}

float store_scale(format::Precision precision, const Factors& factors, uint8_t* row) {
  const auto store = [&](float value, Rounding rounding) {
    return store_top_bytes(raise_to_magnitude(value, kMinScale), format::scale_bytes(precision, 1),
                           rounding, row + format::kScaleOffset);
  };
  if (precision == format::Precision::Int4) {
    return store(search_int4_scale(factors), Rounding::kNearest);
  }
  const float top_level = precision == format::Precision::F16 ? kMaxHalfLevel : 127;
  return store(factors.abs().maxCoeff() / top_level, Rounding::kAwayFromZero);
}

LevelGrid get_grid(format::Precision precision) {
  return precision == format::Precision::Int8 ? LevelGrid{-127, 127} : LevelGrid{-8, 7};
}

RoundedFactors round_factors(std::span<const float> factors, LevelGrid grid,
                             std::span<const float> scales, RowStatistics statistics) {
  return statistics.feedback != nullptr ? statistics.feedback->round_factors(factors, grid, scales)
                                        : ErrorFeedback().round_factors(factors, grid, scales);
}

// `levels` are on the grid of the integer `precision`, and the row's bytes start as zeros.
void store_levels(format::Precision precision, std::span<const float> levels, uint8_t* row) {
  for (size_t i = 0; i < levels.size(); ++i) {
    const auto bits = static_cast<uint32_t>(static_cast<int32_t>(levels[i]));
    if (precision == format::Precision::Int8) {
      row[i] = static_cast<uint8_t>(bits);
    } else {
      row[i / 2] |= (bits & 0xFU) << (i % 2 * 4);
    }
  }
}

// Returns the levels as stored.
std::vector<float> store_factors(format::Precision precision, std::span<const float> factors,
                                 float scale, RowStatistics statistics, uint8_t* row) {
  if (precision != format::Precision::F16) {
    RoundedFactors rounded = round_factors(factors, get_grid(precision), {&scale, 1}, statistics);
    store_levels(precision, rounded.levels, row);
    return std::move(rounded.levels);
  }
  const float inverse = 1 / scale;
  std::vector<float> levels(factors.size());
  for (size_t i = 0; i < factors.size(); ++i) {
    const uint16_t half = narrow_to_half(factors[i] * inverse);
    format::store(row + 2 * i, half);
    levels[i] = format::widen_half(half);
  }
  return levels;
}

// The multipliers to try. The rounding errors of a few factors differ by chance, so a coarser step
// may fit them better than the finest. For int8 that clips the peak by up to two levels.
std::vector<float> list_multipliers(format::Precision precision, const Factors& factors,
                                    const FixedPointPlan& plan) {
  constexpr size_t kMaxCount = 4;
  const auto limit = static_cast<float>(plan.max_multiplier);
  const float peak = factors.abs().maxCoeff() / plan.units.factor;
  if (peak <= 0.5F) return {};
  if (precision == format::Precision::Int8) {
    std::vector<float> multipliers{std::min(std::ceil(peak / 129), limit)};
    // A first-layer table has large multipliers, and steps of 1 would all clip the peak.
    const float step = std::ceil(multipliers[0] / 128);
    while (multipliers.size() < kMaxCount &&
           multipliers.back() < std::min(limit, 2 * multipliers[0]))
      multipliers.push_back(std::min(multipliers.back() + step, limit));
    return multipliers;
  }
  const float best = search_int4_scale(factors) / plan.units.factor;
  const float step = std::max(std::abs(best) / 16, 1.0F);
  std::vector<float> multipliers;
  for (const float offset : {0.0F, -step, step, 2 * step}) {
    multipliers.push_back(
        std::copysign(std::clamp(std::rint(std::abs(best) + offset), 1.0F, limit), best));
  }
  return multipliers;
}

}  // namespace

uint16_t narrow_to_half(float value) {
  return Eigen::numext::bit_cast<uint16_t>(Eigen::half(std::abs(value) < 0x1p-14F ? 0.0F : value));
}

RoundedFactors round_with_multipliers(std::span<const float> factors, LevelGrid grid,
                                      std::span<const float> multipliers,
                                      const FixedPointPlan& plan, RowStatistics statistics) {
  std::vector<float> scales(multipliers.begin(), multipliers.end());
  for (float& scale : scales) scale *= plan.units.factor;
  return round_factors(factors, grid, scales, statistics);
}

double compute_stored_linear(const format::Table& table, std::span<const float> factors,
                             float linear, RowStatistics statistics, std::span<const float> levels,
                             float scale) {
  double stored = linear;
  for (size_t i = 0; i < factors.size(); ++i) {
    const double rounded = double{scale} * levels[i];
    if (statistics.mean_gradient != nullptr)
      stored += (factors[i] - rounded) * statistics.mean_gradient[i];
    if (table.folded()) stored -= rounded * rounded / 2;
  }
  return stored;
}

void quantize_row(const format::Table& table, const float* factors, float linear, uint8_t* row,
                  RowStatistics statistics) {
  const format::Precision precision = table.precision();
  const uint32_t width = table.width();
  uint8_t* const linear_word = row + format::kLinearOffset;
  if (precision == format::Precision::F32) {
    if (width != 0) std::memcpy(row, factors, width * sizeof(float));
    std::memcpy(linear_word, &linear, sizeof(linear));
    return;
  }
  float scale = 0;
  std::vector<float> levels;
  if (width != 0) {
    scale = store_scale(precision, Factors(factors, width), row);
    levels = store_factors(precision, {factors, width}, scale, statistics, row);
  }
  const auto stored = static_cast<float>(
      compute_stored_linear(table, {factors, width}, linear, statistics, levels, scale));
  if (stored == 0 && *linear_word == 0) return;
  store_top_bytes(raise_to_magnitude(stored, kMinLinearMagnitude),
                  get_traits(precision).linear_bytes, Rounding::kNearest, linear_word);
}

void quantize_fixed_point_row(const format::Table& table, const FixedPointPlan& plan,
                              const float* factors, float linear, uint8_t* row,
                              RowStatistics statistics) {
  const std::span vector(factors, table.width());
  const std::vector<float> multipliers =
      list_multipliers(table.precision(), Factors(factors, table.width()), plan);
  const RoundedFactors rounded =
      round_with_multipliers(vector, get_grid(table.precision()), multipliers, plan, statistics);
  store_levels(table.precision(), rounded.levels, row);
  const float multiplier = multipliers.empty() ? 0 : multipliers[rounded.scale_index];
  const double level = compute_stored_linear(table, vector, linear, statistics, rounded.levels,
                                             multiplier * plan.units.factor) /
                       plan.units.linear;
  const int16_t header[] = {static_cast<int16_t>(multiplier),
                            static_cast<int16_t>(std::lrint(std::clamp(level, -32767.0, 32767.0)))};
  std::memcpy(row - sizeof(header), header, sizeof(header));
}

}  // namespace edgefm::quantize
