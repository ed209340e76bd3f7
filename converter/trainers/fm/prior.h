// A warm start's initial weights, as the mean of a Gaussian prior on the trained ones.
#pragma once

#include <cstdint>
#include <vector>

#include "trainers/fm/examples.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// A value for each factor of a feature, and one for its linear weight.
struct FactorsAndLinear {
  float factors = 1;
  float linear = 1;
};

struct Prior {
  Weights weights;
  // By feature: its occurrences in the rows that `weights` were trained on; 0 for a new feature.
  std::vector<float> counts;
  std::vector<uint32_t> frozen_factor_features;
  FactorsAndLinear curvature{};  // the typical second derivative of one row's loss in one weight

  // The penalty on a feature's squared distance from `weights`, which stands in for the loss of the
  // earlier rows. `init_weight` is the weight of such a row.
  FactorsAndLinear compute_penalty(uint32_t feature, float l2, float init_weight) const {
    const float weight = init_weight * counts[feature];
    return {l2 + weight * curvature.factors, l2 + weight * curvature.linear};
  }
};

// Estimates Prior::curvature from a sample of the training rows.
FactorsAndLinear measure_curvature(const WeightLayout& layout, const Examples& examples,
                                   format::Task task, const Weights& weights);

// Replaces random initial `weights` with the prior's. A new feature keeps its random factors as an
// offset.
void apply_prior(const WeightLayout& layout, const Prior& prior, Weights& weights);

}  // namespace edgefm::fm
