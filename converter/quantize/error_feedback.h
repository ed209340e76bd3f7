// Rounds a vector's factors so that their errors cancel in its dot products with the vectors that
// it is multiplied by, which a few directions dominate.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace edgefm::quantize {

// The levels low, low + step, ..., high.
struct LevelGrid {
  float low = 0;
  float high = 0;
  float step = 1;
};

struct RoundedFactors {
  std::vector<float> levels;
  size_t scale_index = 0;
  float error = 0;  // the expected square of the error in the dot products
};

class ErrorFeedback {
 public:
  // Rounding takes time quadratic in the factor count.
  static constexpr uint32_t kMaxFactorCount = 128;

  ErrorFeedback() = default;  // rounds to nearest
  // A row has `part_count` vectors of `factor_count` factors. `moments` has a square matrix for
  // each, or one for all: the second moment of what the vector is multiplied by.
  ErrorFeedback(uint32_t factor_count, uint32_t part_count, std::span<const double> moments);

  // Rounds a row's `factors`, in stored order, to levels times each of `scales`, none of which is
  // 0. Returns the first result of least error, or zeros if there is no scale.
  RoundedFactors round_factors(std::span<const float> factors, LevelGrid grid,
                               std::span<const float> scales) const;

 private:
  uint32_t factor_count_ = 0;
  uint32_t part_count_ = 1;
  // A square matrix for each part, or one for all. Element [i][j], for j > i, is the fraction of
  // factor i's error that is added to factor j. Element [i][i] is the weight of its square.
  std::vector<float> gains_;
};

}  // namespace edgefm::quantize
