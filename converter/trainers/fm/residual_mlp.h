// DeepFM's MLP for interactions. It is trained after the factors, which it leaves unchanged, to
// correct the FM's ranking.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "trainers/fm/mlp_pass.h"
#include "trainers/fm/optimizer.h"
#include "trainers/fm/ranking_learner.h"

namespace edgefm::fm {

// Evaluates the MLP for pairs of a query and an item.
class PairMlp {
 public:
  static constexpr size_t kMaxRowCount = 128;

  // `layout` and `set` must outlive it.
  PairMlp(const WeightLayout& layout, const InteractionSet& set, float dropout, uint64_t seed);

  // Sets the inputs of the rows from `first_row` on, one for each of `items`.
  void set_inputs(const float* weights, const QueryBatch& batch, const Query& query,
                  std::span<const uint32_t> items, size_t first_row);
  MlpPass& pass() { return pass_; }

 private:
  const InteractionSet* set_;
  KernelShape shape_;
  MlpPass pass_;
  AlignedFloats query_vectors_;  // [field][width]
  AlignedFloats row_vectors_;
  std::vector<TermView> terms_;  // one for each field of `row_vectors_`
};

// The negatives are drawn from the FM's softmax. A softmax over the MLP's outputs alone then has
// its optimum where the sum of both terms is the log-probability of an item.
class ResidualLearner {
 public:
  // `weights` has trained factors and an initialized MLP. All references must outlive it.
  ResidualLearner(const WeightLayout& layout, const InteractionSet& set, const QuerySource& source,
                  Weights weights, float dropout, uint64_t seed);

  // Trains on a bounded sample of the interactions, and returns their mean loss.
  double run_epoch();
  const Weights& weights() const { return weights_; }

 private:
  void add_example(size_t query, uint32_t target, float weight);
  void update_mlp();

  const QuerySource* source_;
  Weights weights_;
  std::mt19937_64 random_;
  std::vector<uint32_t> examples_;
  QueryBatch batch_;
  SoftmaxPass softmax_;
  PairMlp mlp_;
  MlpOptimizer optimizer_;
  std::vector<float> pending_weights_;  // of the examples whose inputs are set
  double loss_ = 0;
};

}  // namespace edgefm::fm
