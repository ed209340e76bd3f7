#include "evaluate/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace edgefm::evaluate {

void RegressionMetrics::add(const float* predictions, const float* labels, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const double error = double{predictions[i]} - labels[i];
    squared_error_ += error * error;
    absolute_error_ += std::abs(error);
  }
  count_ += count;
}

double RegressionMetrics::rmse() const {
  return std::sqrt(squared_error_ / static_cast<double>(count_));
}

double RegressionMetrics::mae() const { return absolute_error_ / static_cast<double>(count_); }

void ClassificationMetrics::add(const float* probabilities, const float* labels, size_t count) {
  constexpr double kMargin = std::numeric_limits<float>::epsilon();
  for (size_t i = 0; i < count; ++i) {
    const bool positive = labels[i] > 0;
    const double probability = std::clamp<double>(probabilities[i], kMargin, 1 - kMargin);
    loss_ -= std::log(positive ? probability : 1 - probability);
    (positive ? positives_ : negatives_).push_back(probabilities[i]);
  }
}

std::optional<double> ClassificationMetrics::auc() {
  if (positives_.empty() || negatives_.empty()) return std::nullopt;
  if (std::isnan(loss_)) return loss_;  // NaN scores cannot be sorted
  std::sort(positives_.begin(), positives_.end());
  std::sort(negatives_.begin(), negatives_.end());
  double wins = 0;
  size_t below = 0;
  size_t not_above = 0;
  for (const float score : positives_) {
    while (below < negatives_.size() && negatives_[below] < score) ++below;
    while (not_above < negatives_.size() && negatives_[not_above] <= score) ++not_above;
    wins += static_cast<double>(below + not_above) / 2;
  }
  return wins / static_cast<double>(positives_.size()) / static_cast<double>(negatives_.size());
}

double ClassificationMetrics::log_loss() const { return loss_ / static_cast<double>(count()); }

}  // namespace edgefm::evaluate
