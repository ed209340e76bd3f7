#include "quantize/fixed_point_plan.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace edgefm::quantize {
namespace {

constexpr double kMaxInt16 = std::numeric_limits<int16_t>::max();

struct TableStatistics {
  // Ascending: the largest factor magnitude of a sample of the rows that are not zero.
  std::vector<float> peaks;
  double mean_peak = 0;
};

struct WeightStatistics {
  std::vector<TableStatistics> tables;  // by field
  double max_peak = 0;
  double max_norm = 0;
  double max_linear = 0;  // as stored
  double max_unfolded_linear = 0;
  // Over the rows that are not zero. A row without factors has the peak of its linear weight.
  double min_peak = HUGE_VAL;
  double mean_norm = 0;
  double mean_linear = 0;
};

WeightStatistics measure_weights(const model::FloatModel& model) {
  constexpr uint32_t kMaxSampleCount = 1U << 14U;
  const double scale = std::sqrt(double{model.pair_scale});
  WeightStatistics all;
  double row_count = 0;
  for (const model::Field& field : model.fields) {
    const model::Matrix& factors = model.tables[*field.factors];
    TableStatistics& table = all.tables.emplace_back();
    for (uint32_t row = 0; row < factors.rows; ++row) {
      const Eigen::Map<const Eigen::VectorXf> vector(factors.row(row), factors.cols);
      const double peak = scale * vector.cwiseAbs().maxCoeff();
      const double norm = scale * vector.norm();
      const double linear = field.linear ? *model.tables[*field.linear].row(row) : 0;
      if (peak == 0 && linear == 0) continue;
      all.max_peak = std::max(all.max_peak, peak);
      all.max_norm = std::max(all.max_norm, norm);
      all.max_linear = std::max(
          all.max_linear, std::abs(model.ffm_fields != 0 ? linear : linear - norm * norm / 2));
      all.max_unfolded_linear = std::max(all.max_unfolded_linear, std::abs(linear));
      all.min_peak = std::min(all.min_peak, peak != 0 ? peak : std::abs(linear));
      all.mean_norm += norm;
      all.mean_linear += std::abs(linear);
      ++row_count;
      if (peak == 0 || row % (factors.rows / kMaxSampleCount + 1) != 0) continue;
      table.peaks.push_back(static_cast<float>(peak));
      table.mean_peak += peak;
    }
    table.mean_peak /= static_cast<double>(std::max<size_t>(table.peaks.size(), 1));
    std::ranges::sort(table.peaks);
  }
  all.mean_norm /= std::max(row_count, 1.0);
  all.mean_linear /= std::max(row_count, 1.0);
  return all;
}

// The rounding error of the pair terms if each row's peak is raised to a multiple of `step`, over
// the error if it is not. The largest 2% of a table's rows are left out, so that outliers cannot
// hide the others' error.
double estimate_error_ratio(const WeightStatistics& weights, double step) {
  double total_squares = 0;
  for (const TableStatistics& table : weights.tables) total_squares += std::pow(table.mean_peak, 2);
  double rounded_variance = 0;
  double exact_variance = 0;
  for (const TableStatistics& table : weights.tables) {
    const size_t count = table.peaks.size() - (table.peaks.size() + 30) / 50;
    double rounded = 0;
    double exact = 0;
    for (size_t i = 0; i < count; ++i) {
      rounded += std::ceil(table.peaks[i] / step) * step;
      exact += table.peaks[i];
    }
    // A row's error is multiplied by the other fields' vectors.
    const double weight =
        std::max(total_squares - std::pow(table.mean_peak, 2), total_squares / 100);
    const auto divisor = static_cast<double>(std::max<size_t>(count, 1));
    rounded_variance += weight * std::pow(rounded / divisor, 2);
    exact_variance += weight * std::pow(exact / divisor, 2);
  }
  return std::sqrt(rounded_variance / exact_variance);
}

// The largest multiplier for which the sum of `entry_count` rows fits 16 bits.
int32_t compute_max_multiplier(int32_t max_level, uint32_t entry_count) {
  return static_cast<int32_t>(
      std::min<double>(format::kMaxMultiplier, kMaxInt16 / max_level / entry_count));
}

// Longer sums are faster, but leave fewer multipliers. Returns 0 if no length is accurate enough.
int32_t select_max_multiplier(const WeightStatistics& weights, int32_t max_level,
                              uint32_t entry_count) {
  constexpr double kMaxErrorRatio = 1.2;
  // Rows of unknown length are probably short, so a long sum justifies less error.
  constexpr double kMaxErrorRatioIfUnknown = 1.08;
  constexpr uint32_t kAssumedShortCount = 12;
  constexpr uint32_t kAssumedLongCount = 40;
  constexpr uint32_t kMinCount = 4;
  const uint32_t longest =
      std::min<uint32_t>(entry_count != 0 ? entry_count : kAssumedLongCount, 256);
  for (uint32_t count = longest; count >= std::min(longest, kMinCount); --count) {
    const int32_t multiplier = compute_max_multiplier(max_level, count);
    if (count != longest && multiplier == compute_max_multiplier(max_level, count + 1)) continue;
    const double limit =
        entry_count == 0 && count > kAssumedShortCount ? kMaxErrorRatioIfUnknown : kMaxErrorRatio;
    if (estimate_error_ratio(weights, weights.max_peak / multiplier) <= limit) return multiplier;
    if (count == 1) break;
  }
  return 0;
}

InputProfile::Values infer_input_values(const model::FloatModel& model, InputProfile profile) {
  using enum InputProfile::Values;
  if (profile.values != kUnknown || !(model.training_statistics.mean_row_length > 0))
    return profile.values;
  return model.training_statistics.features.empty() ? kOneHot : kReal;
}

// Returns nothing if fixed-point rows cannot represent the model's inputs or weights.
std::optional<WeightStatistics> measure_supported_weights(const model::FloatModel& model,
                                                          InputProfile profile) {
  if (infer_input_values(model, profile) == InputProfile::Values::kReal) return std::nullopt;
  WeightStatistics weights = measure_weights(model);
  // The square of the unit must be a normal float.
  if (!(weights.max_peak > 0x1p-30 && weights.max_peak < 0x1p30)) return std::nullopt;
  return weights;
}

// The number of rows that a kernel should add in 16 bits, or 0 if that is unknown.
uint32_t get_summed_row_count(const model::FloatModel& model, InputProfile profile) {
  // An FFM's kernels add no rows, so any multiplier is safe.
  if (model.ffm_fields != 0) return 1;
  return model.id_space == format::IdSpace::Global ? profile.entry_count
                                                   : static_cast<uint32_t>(model.fields.size());
}

FixedPointPlan make_plan(double unit, double linear_unit, int32_t max_level,
                         int32_t max_multiplier) {
  return {{static_cast<float>(unit), static_cast<float>(linear_unit),
           static_cast<uint32_t>(kMaxInt16 / max_level / max_multiplier)},
          max_multiplier};
}

}  // namespace

std::optional<FixedPointPlan> plan_mixed_rows(const model::FloatModel& model,
                                              InputProfile profile) {
  // For the correction of a linear weight, and for the error in a folded norm.
  constexpr double kLinearMargin = 1.2;
  const std::optional<WeightStatistics> weights = measure_supported_weights(model, profile);
  if (!weights) return std::nullopt;
  int32_t max_multiplier =
      select_max_multiplier(*weights, 127, get_summed_row_count(model, profile));
  if (max_multiplier == 0 || max_multiplier > format::kMaxMixedMultiplier)
    max_multiplier = format::kMaxMixedMultiplier;
  const double max_linear = std::max({weights->max_linear, weights->max_unfolded_linear,
                                      weights->mean_norm * weights->mean_norm, 0x1p-80});
  return make_plan(weights->max_peak / max_multiplier / 127, kLinearMargin * max_linear / kMaxInt16,
                   127, max_multiplier);
}

std::optional<FixedPointPlan> plan_fixed_point(const model::FloatModel& model,
                                               format::Precision precision, InputProfile profile) {
  const std::optional<WeightStatistics> supported = measure_supported_weights(model, profile);
  if (!supported) return std::nullopt;
  const WeightStatistics& weights = *supported;
  const bool is_int8 = precision == format::Precision::Int8;
  const int32_t max_level = is_int8 ? 127 : 8;
  const uint32_t entry_count = get_summed_row_count(model, profile);
  const int32_t max_multiplier = select_max_multiplier(weights, max_level, entry_count);
  if (max_multiplier == 0) return std::nullopt;
  const double peak_step = weights.max_peak / max_multiplier;
  const double unit = peak_step / (is_int8 ? 127 : 7);
  // Trainers give tiny weights to features with large values, which need relative accuracy.
  if (model.id_space == format::IdSpace::Global &&
      infer_input_values(model, profile) == InputProfile::Values::kUnknown &&
      weights.min_peak < peak_step / 16) {
    return std::nullopt;
  }

  // A folded weight depends on the rounded factors, whose norm may exceed the original's.
  const uint32_t k = model::factor_count(model);
  const double norm_error = model.ffm_fields != 0 ? 0 : std::sqrt(k) * unit * max_multiplier;
  const double linear_unit =
      std::max((weights.max_linear + norm_error * (weights.max_norm + norm_error / 2)) / kMaxInt16,
               0x1p-100);
  // The linear error must be small beside the factors' error, the weights, or the link's scale.
  const double max_linear_unit =
      std::max({weights.mean_norm * weights.mean_norm / max_level / std::sqrt(k),
                weights.mean_linear / 1024, model.link != format::Link::Identity ? 0x1p-11 : 0});
  if (!(linear_unit <= max_linear_unit)) return std::nullopt;
  return make_plan(unit, linear_unit, max_level, max_multiplier);
}

}  // namespace edgefm::quantize
