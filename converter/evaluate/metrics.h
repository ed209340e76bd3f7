// How well predictions match labels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace edgefm::evaluate {

// The mean of no rows is NaN.
class RegressionMetrics {
 public:
  void add(const float* predictions, const float* labels, size_t count);
  void add(float prediction, float label) { add(&prediction, &label, 1); }

  uint64_t count() const { return count_; }
  double rmse() const;
  double mae() const;

 private:
  uint64_t count_ = 0;
  double squared_error_ = 0;
  double absolute_error_ = 0;
};

// A label above 0 is positive. The exact AUC needs every score, so this keeps 4 bytes a row.
class ClassificationMetrics {
 public:
  void add(const float* probabilities, const float* labels, size_t count);
  void add(float probability, float label) { add(&probability, &label, 1); }

  uint64_t count() const { return positives_.size() + negatives_.size(); }
  // A tie counts half. Nothing unless both classes occur.
  std::optional<double> auc();
  // In nats. As scikit-learn does for float32, it keeps probabilities 2^-23 away from 0 and 1.
  double log_loss() const;

 private:
  std::vector<float> positives_;
  std::vector<float> negatives_;
  double loss_ = 0;
};

}  // namespace edgefm::evaluate
