// Tests of whether a column predicts the label, for choosing among its encodings.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/float_model.h"

namespace edgefm::features {

// A partition of the rows.
struct RowPartition {
  std::vector<uint32_t> indices;  // by row; each less than `size`
  uint32_t size = 1;
};

// Labels with a mean of 0 and a variance of 1; all 0 if they are constant.
std::vector<float> standardize_targets(std::span<const float> labels, format::Task task);

// A score is the sum of squares of the targets that an encoding explains, less the most that it
// would plausibly explain by chance. So a positive score is significant, and scores are comparable.

// Scores the prediction of each row by its bin's mean target. With `context`, scores only the
// variation within each of its groups.
double score_partition(std::span<const float> targets, const RowPartition& bins,
                       const RowPartition* context = nullptr);

struct LinearFit {
  double score;
  std::vector<float> residuals;  // by row
};
// Least squares on one value for each row. NaN is replaced by the mean.
LinearFit fit_line(std::span<const float> targets, std::span<const double> values);

}  // namespace edgefm::features
