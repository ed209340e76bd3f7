// Updates the weights from the gradients of a pass.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trainers/fm/network.h"
#include "trainers/fm/prior.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// Multipliers of the learning rate. At the full rate, the linear weights would overfit before the
// factors had grown.
constexpr float kLinearRate = 0.2F;
constexpr float kMlpRate = 0.001F;

// RMSProp, for the weights from layout.mlp() on.
class MlpOptimizer {
 public:
  MlpOptimizer(const WeightLayout& layout, float learning_rate)
      : start_(layout.mlp()), rate_(kMlpRate * learning_rate), squares_(layout.size - start_) {}

  // After pass.backward().
  void step(const TrainingKernels& kernels, const MlpPass& pass, float* weights);

 private:
  size_t start_;
  float rate_;
  std::vector<float> squares_;
  float step_count_ = 0;
};

// AdaGrad, with one sum for all the factors of a feature; RMSProp for the MLP.
class Optimizer {
 public:
  // An epoch minimizes the sum of the rows' losses plus l2 / 2 times the squares of the features'
  // weights. `counts` says how often each feature occurs in it. The layout must outlive this.
  Optimizer(const WeightLayout& layout, const std::vector<uint32_t>& counts, float learning_rate,
            float l2);

  // Before the first step: takes the penalty from `prior`, which must outlive this.
  void set_prior(const Prior& prior, const std::vector<uint32_t>& counts, float l2,
                 float init_weight);

  // Later steps leave these weights unchanged.
  void freeze_mlp() { mlp_optimizer_.reset(); }
  void freeze_factors(uint32_t feature) { features_[feature].factor_squares = 1e30F; }

  // After network.backward().
  void step(const Network& network, float* weights);

  const FeatureState* states() const { return features_.data(); }

 private:
  const WeightLayout* layout_;
  float rate_;
  InverseLearningRates inverse_rates_;
  std::vector<FeatureState> features_;
  const float* prior_weights_ = nullptr;
  float bias_squares_ = 1;
  std::optional<MlpOptimizer> mlp_optimizer_;
};

}  // namespace edgefm::fm
