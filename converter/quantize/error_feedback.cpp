#include "quantize/error_feedback.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "quantize/quantize_row.h"

namespace edgefm::quantize {
namespace {

// One lane for each scale. Unlike Eigen's arrays, this type is fast in unoptimized builds too.
using ScaleLanes = float __attribute__((vector_size(16)));
constexpr size_t kScaleLaneCount = sizeof(ScaleLanes) / sizeof(float);

ScaleLanes round_to_grid(ScaleLanes levels, LevelGrid grid) {
  const ScaleLanes low = ScaleLanes{} + grid.low;
  const ScaleLanes high = ScaleLanes{} + grid.high;
  levels = levels > low ? levels : low;
  levels = levels < high ? levels : high;
  return low + grid.step * round_to_integer((levels - low) * (1 / grid.step));
}

}  // namespace

// Eliminating factor i from the moment's inverse gives the adjustment of the later factors that
// minimizes the expected squared error of a dot product.
ErrorFeedback::ErrorFeedback(uint32_t factor_count, uint32_t part_count,
                             std::span<const double> moments) {
  // The moments are estimates, so every direction keeps at least this fraction of the mean weight.
  constexpr double kDamping = 0.03;
  const Eigen::Index k = factor_count;
  const Eigen::Map<const Eigen::MatrixXd> all(moments.data(), k,
                                              static_cast<Eigen::Index>(moments.size()) / k);
  double mean_weight = 0;
  for (Eigen::Index i = 0; i < all.cols(); ++i)
    mean_weight += all(i % k, i) / static_cast<double>(all.cols());
  if (!(mean_weight > 0x1p-100 && mean_weight < 0x1p100)) return;
  factor_count_ = factor_count;
  part_count_ = part_count;
  for (Eigen::Index first = 0; first < all.cols(); first += k) {
    Eigen::MatrixXd moment = all.middleCols(first, k) / mean_weight;
    moment.diagonal().array() += kDamping * std::max(moment.diagonal().mean(), 0.01);
    const Eigen::MatrixXd lower =
        moment.llt().solve(Eigen::MatrixXd::Identity(k, k)).eval().llt().matrixL();
    for (Eigen::Index i = 0; i < k; ++i) {
      for (Eigen::Index j = 0; j < k; ++j) {
        gains_.push_back(static_cast<float>(j == i ? mean_weight / (lower(i, i) * lower(i, i))
                                                   : -lower(j, i) / lower(i, i)));
      }
    }
  }
}

RoundedFactors ErrorFeedback::round_factors(std::span<const float> factors, LevelGrid grid,
                                            std::span<const float> scales) const {
  const size_t k = factor_count_;
  RoundedFactors best{std::vector<float>(factors.size())};
  std::vector<ScaleLanes> levels(factors.size());
  for (size_t first = 0; first < scales.size(); first += kScaleLaneCount) {
    const size_t count = std::min(scales.size() - first, kScaleLaneCount);
    ScaleLanes lane_scales{};
    for (size_t lane = 0; lane < kScaleLaneCount; ++lane)
      lane_scales[lane] = scales[first + lane % count];
    const ScaleLanes inverses = 1 / lane_scales;
    ScaleLanes errors{};
    for (size_t i = 0; gains_.empty() && i < factors.size(); ++i) {
      levels[i] = round_to_grid(factors[i] * inverses, grid);
      const ScaleLanes error = factors[i] - levels[i] * lane_scales;
      errors += error * error;
    }
    for (uint32_t part = 0; !gains_.empty() && part < part_count_; ++part) {
      ScaleLanes vector[kMaxFactorCount];
      for (uint32_t i = 0; i < k; ++i)
        vector[i] = factors[compute_ffm_position(part_count_, part, i)] * inverses;
      const float* gains = gains_.data() + (gains_.size() > k * k ? part * k * k : 0);
      for (uint32_t i = 0; i < k; ++i, gains += k) {
        const ScaleLanes rounded = round_to_grid(vector[i], grid);
        levels[compute_ffm_position(part_count_, part, i)] = rounded;
        const ScaleLanes error = vector[i] - rounded;
        errors += error * lane_scales * (error * lane_scales) * gains[i];
        for (size_t j = i + 1; j < k; ++j) vector[j] += error * gains[j];
      }
    }
    for (size_t lane = 0; lane < count; ++lane) {
      if (first + lane != 0 && !(errors[lane] < best.error)) continue;
      best.error = errors[lane];
      best.scale_index = first + lane;
    }
    if (best.scale_index < first) continue;
    for (size_t i = 0; i < levels.size(); ++i) best.levels[i] = levels[i][best.scale_index - first];
  }
  return best;
}

}  // namespace edgefm::quantize
