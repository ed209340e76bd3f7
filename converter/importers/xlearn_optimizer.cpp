#include "importers/xlearn_optimizer.h"

#include <cmath>
#include <random>

namespace edgefm::importers {
namespace {

// The mean correlation must exceed kMinCorrelation by kStandardErrors. It was at most 0.07 in
// models trained by ftrl, and mostly 0.24 to 0.76 in others.
constexpr double kMinCorrelation = 0.15;
constexpr double kStandardErrors = 3;
// A vector that was never updated is proportional to its initial values, to the 6 printed digits.
constexpr double kUntrainedTolerance = 1e-9;

}  // namespace

bool retains_initial_factors(std::span<const float> factors, uint32_t k) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): libstdc++'s default_random_engine, as in xLearn
  std::minstd_rand0 generator;
  double correlation_sum = 0;
  double trained_count = 0;
  for (size_t first = 0; first < factors.size(); first += k) {
    double sum_x = 0;
    double sum_y = 0;
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (const double y : factors.subspan(first, k)) {
      const auto x = static_cast<double>(generator() - 1);
      sum_x += x;
      sum_y += y;
      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
    if (xy * xy >= (1 - kUntrainedTolerance) * xx * yy) continue;
    const double variances = (k * xx - sum_x * sum_x) * (k * yy - sum_y * sum_y);
    if (variances > 0) correlation_sum += (k * xy - sum_x * sum_y) / std::sqrt(variances);
    ++trained_count;
  }
  return trained_count != 0 &&
         correlation_sum / trained_count >=
             kMinCorrelation + kStandardErrors / std::sqrt(trained_count * (k - 1));
}

}  // namespace edgefm::importers
