#pragma once

#include <cmath>

namespace edgefm::features {

// Mean and standard deviation by Welford's method, which is stable for values with a large offset.
class Moments {
 public:
  // `weight` is positive.
  void add(double value, double weight = 1) {
    const double before = weight * (value - mean_);
    count_ += weight;
    mean_ += before / count_;
    squares_ += before * (value - mean_);
  }

  double mean() const { return mean_; }
  double deviation() const { return count_ > 0 ? std::sqrt(squares_ / count_) : 0; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace edgefm::features
