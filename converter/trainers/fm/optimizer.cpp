#include "trainers/fm/optimizer.h"

#include <algorithm>
#include <cmath>

namespace edgefm::fm {
namespace {

// The steps over which RMSProp averages, at most.
constexpr float kMaxRmsPropWindow = 1000;
// Unlike AdaGrad's steps, RMSProp's do not shrink, so the MLP takes no higher learning rate.
constexpr float kMaxMlpLearningRate = 1;

}  // namespace

void MlpOptimizer::step(const TrainingKernels& kernels, const MlpPass& pass, float* weights) {
  step_count_ = std::min(step_count_ + 1, kMaxRmsPropWindow);
  kernels.step_dense(static_cast<ptrdiff_t>(squares_.size()), pass.gradient().data(), rate_,
                     1 / step_count_, squares_.data(), weights + start_);
}

Optimizer::Optimizer(const WeightLayout& layout, const std::vector<uint32_t>& counts,
                     float learning_rate, float l2)
    : layout_(&layout),
      rate_(learning_rate),
      inverse_rates_{1 / learning_rate, 1 / (kLinearRate * learning_rate)} {
  if (!layout.layers.empty())
    mlp_optimizer_.emplace(layout, std::min(learning_rate, kMaxMlpLearningRate));
  features_.reserve(counts.size());
  for (const uint32_t count : counts) {
    const float decay = l2 / static_cast<float>(std::max(count, 1U));
    features_.push_back({0.1F, 1, decay, decay});
  }
}

// The accumulators start where a step is at most the gradient over the penalty. Larger steps would
// only add noise around the optimum.
void Optimizer::set_prior(const Prior& prior, const std::vector<uint32_t>& counts, float l2,
                          float init_weight) {
  prior_weights_ = prior.weights.data();
  float max_penalty = 0;
  for (uint32_t feature = 0; feature < features_.size(); ++feature) {
    const FactorsAndLinear penalty = prior.compute_penalty(feature, l2, init_weight);
    max_penalty = std::max(max_penalty, penalty.linear);
    FeatureState& state = features_[feature];
    state.factor_squares += std::pow(penalty.factors / inverse_rates_.factors, 2.0F);
    state.linear_squares += std::pow(penalty.linear / inverse_rates_.linear, 2.0F);
    const auto count = static_cast<float>(std::max(counts[feature], 1U));
    state.factor_decay = penalty.factors / count;
    state.linear_decay = penalty.linear / count;
  }
  bias_squares_ += std::pow(max_penalty / inverse_rates_.linear, 2.0F);
  for (const uint32_t feature : prior.frozen_factor_features) freeze_factors(feature);
}

void Optimizer::step(const Network& network, float* weights) {
  const TrainingKernels& kernels = network.kernels();
  float bias_gradient = 0;
  for (size_t row = 0; row < network.row_count(); ++row) {
    kernels.step_row(network.shape(), network.pass(row), inverse_rates_, features_.data(),
                     prior_weights_, weights);
    bias_gradient += network.pass(row).slope;
  }
  bias_squares_ += bias_gradient * bias_gradient;
  weights[layout_->bias()] -= kLinearRate * rate_ * bias_gradient / std::sqrt(bias_squares_);
  if (mlp_optimizer_) mlp_optimizer_->step(kernels, *network.mlp(), weights);
}

}  // namespace edgefm::fm
