#include "trainers/fm/prior.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "features/moments.h"
#include "trainers/fm/network.h"

namespace edgefm::fm {

FactorsAndLinear measure_curvature(const WeightLayout& layout, const Examples& examples,
                                   format::Task task, const Weights& weights) {
  constexpr size_t kSampleRowCount = 2000;
  // The number of directions among which a feature's gradients are spread, whatever k is.
  constexpr double kEffectiveRank = 6;
  Network network(select_training_kernels(), layout, examples);
  // The traces of each entry's Gauss-Newton matrices.
  features::Moments factor_traces;
  features::Moments linear_traces;
  const size_t row_count = examples.get_training_row_count();
  for (size_t index = 0; index < row_count; index += row_count / kSampleRowCount + 1) {
    const auto row = static_cast<uint32_t>(index);
    const float slope = 1;
    float score = 0;
    network.forward(weights.data(), &row, 1, &score);
    network.backward(weights.data(), &slope);
    const double loss_curvature =
        task == format::Task::Classification ? 1 / (2 + 2 * std::cosh(double{score})) : 1;
    const RowPass& pass = network.pass(0);
    for (uint32_t entry = 0; entry < pass.row.count; ++entry) {
      const double trace = loss_curvature * pass.row.values[entry] * pass.row.values[entry];
      linear_traces.add(trace);
      factor_traces.add(
          trace * Eigen::VectorXf::Map(pass.steps[entry].gradient, layout.width).squaredNorm());
    }
  }
  return {static_cast<float>(factor_traces.mean() / kEffectiveRank),
          static_cast<float>(linear_traces.mean())};
}

void apply_prior(const WeightLayout& layout, const Prior& prior, Weights& weights) {
  const Weights offsets = std::exchange(weights, prior.weights);
  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    if (prior.counts[feature] != 0 || std::ranges::contains(prior.frozen_factor_features, feature))
      continue;
    Eigen::VectorXf::Map(&weights[layout.factors(feature)], layout.width) +=
        Eigen::VectorXf::Map(&offsets[layout.factors(feature)], layout.width);
  }
}

}  // namespace edgefm::fm
