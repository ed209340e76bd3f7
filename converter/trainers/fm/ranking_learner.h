// The training loop for interactions: the factors of one model, epoch by epoch.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "trainers/fm/prior.h"
#include "trainers/fm/softmax_pass.h"

namespace edgefm::fm {

struct RankingSettings {
  float learning_rate;
  float l2;
  uint64_t seed;
  uint32_t thread_count;  // 0 for the default
  // For a warm start.
  const Prior* prior = nullptr;
  float init_weight = 1;
};

// Makes batches of training queries. An example is an interaction if they are timed. Otherwise it
// is a user, a random part of whose interactions are the targets.
class QuerySource {
 public:
  // `set` and `log` must outlive it.
  QuerySource(const InteractionSet& set, const InteractionLog& log);

  // One epoch's examples, in which each interaction is expected to be a target once.
  std::vector<uint32_t> list_examples() const;
  void shuffle_examples(std::span<uint32_t> examples, std::mt19937_64& random) const;
  size_t get_batch_size() const;
  // Replaces the batch's contents.
  void fill_batch(std::span<const uint32_t> examples, std::mt19937_64& random,
                  QueryBatch& batch) const;

  const InteractionLog& log() const { return *log_; }
  const std::vector<uint32_t>& item_counts() const { return item_counts_; }
  const NegativeSampler& sampler() const { return sampler_; }
  // In approximate nanoseconds, for vectors of `width` floats.
  double estimate_epoch_work(size_t width) const;

 private:
  const InteractionSet* set_;
  const InteractionLog* log_;
  std::vector<uint32_t> item_counts_;
  std::vector<float> user_weights_;
  NegativeSampler sampler_;
};

// AdaGrad on sampled softmax. The weights do not depend on the number of threads.
class RankingLearner {
 public:
  // All references must outlive it.
  RankingLearner(const WeightLayout& layout, const InteractionSet& set, const QuerySource& source,
                 const RankingSettings& settings);

  // Returns the mean loss of an interaction.
  double run_epoch();
  // A moving average over the epochs. An MLP's weights are not trained.
  const Weights& weights() const { return average_; }

 private:
  // Computes the gradient of one batch. A step sums those of all shards.
  struct Shard {
    QueryBatch batch;
    SoftmaxPass pass;
    SparseGradient gradient;
    std::mt19937_64 random;
    double loss = 0;
  };
  struct AdaGradState {
    float factor_squares = 0.1F;
    float linear_squares = 0.1F;
    uint32_t last_step = 0;
    float step_penalty = 0;  // one step's part of the penalty
  };

  void set_penalties(const InteractionSet& set);
  void compute_gradient(Shard& shard, std::span<const uint32_t> examples);
  void update_features(size_t shard_index);

  const WeightLayout* layout_;
  const QuerySource* source_;
  RankingSettings settings_;
  std::mt19937_64 random_;
  std::vector<uint32_t> examples_;
  Weights current_;
  Weights average_;
  std::vector<AdaGradState> states_;
  std::vector<Shard> shards_;
  uint32_t step_count_ = 0;
  uint32_t epoch_count_ = 0;
};

}  // namespace edgefm::fm
