#include "trainers/fm/ranking_learner.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "trainers/fm/optimizer.h"

namespace edgefm::fm {
namespace {

// Without times, an interaction is a target with a probability of 1 / kPassCount in each pass.
constexpr uint32_t kPassCount = 10;
// From this many interactions on, a step has several batches, which run in parallel.
constexpr size_t kMinShardedSize = 400000;
constexpr size_t kShardCount = 4;
constexpr size_t kQueriesPerBatch = 512;
constexpr size_t kTimedRunLength = 32;
constexpr float kFreezingPenalty = 1e12F;

bool is_large(const InteractionSet& set) { return set.log.items.size() >= kMinShardedSize; }

// GCC deletes calls to a function that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch_weights(const WeightLayout& layout,
                                                    const float* weights, uint32_t feature) {
  for (size_t d = 0; d < layout.width; d += kFloatsPerLine)
    __builtin_prefetch(weights + layout.factors(feature) + d);
  __builtin_prefetch(weights + layout.linear(feature));
}

bool has_query_per_target(const InteractionSet& set) {
  return set.is_timed || !set.log.contexts.empty();
}

// A query with many targets can afford more negatives, and so can a small log.
size_t get_negative_count(const InteractionSet& set) {
  constexpr size_t kMinCount = 256;
  constexpr size_t kMaxCount = 2048;
  constexpr size_t kCountPerTarget = 128;
  if (has_query_per_target(set)) return kMinCount;
  if (!is_large(set)) return kMaxCount;
  const size_t query_count = size_t{set.log.get_user_count()} * kPassCount;
  return std::clamp(kCountPerTarget * set.log.items.size() / query_count, kMinCount, kMaxCount);
}

std::vector<uint32_t> count_items(const InteractionLog& log, uint32_t item_count) {
  std::vector<uint32_t> counts(item_count);
  for (const uint32_t item : log.items) ++counts[item];
  return counts;
}

// Metrics average over users, so the most active ones must not dominate: each of a user's n
// interactions weighs 1 / sqrt(n), scaled to a mean of 1.
std::vector<float> compute_user_weights(const InteractionLog& log) {
  std::vector<float> weights(log.get_user_count());
  double total = 0;
  for (uint32_t user = 0; user < weights.size(); ++user) {
    const double root = std::sqrt(log.get_user_items(user).size());
    weights[user] = static_cast<float>(1 / std::max(root, 1.0));
    total += root;
  }
  for (float& weight : weights)
    weight *= static_cast<float>(static_cast<double>(log.items.size()) / total);
  return weights;
}

// An item's linear weight starts at its log popularity. Features that never occur stay zero.
Weights make_initial_ranking_weights(const WeightLayout& layout, const InteractionSet& set,
                                     const QuerySource& source, std::mt19937_64& random) {
  const std::vector<uint32_t>& item_counts = source.item_counts();
  std::vector<uint32_t> counts(layout.features);
  for (const uint32_t feature : source.log().contexts.ids) counts[feature] = 1;
  for (uint32_t item = 0; item < item_counts.size(); ++item) {
    if (item_counts[item] == 0) continue;
    const edgefm_row row = set.item_rows[item];
    for (const uint32_t feature : std::span(row.ids, row.count)) counts[feature] = 1;
    counts[set.get_history_feature(item)] = 1;
  }
  Weights weights = make_initial_weights(layout, counts, random);
  Towers(layout, set).zero_unused_factors(set, weights);
  const double mean_count =
      static_cast<double>(source.log().items.size()) / static_cast<double>(item_counts.size());
  for (uint32_t item = 0; item <= item_counts.size(); ++item) {
    const bool is_unknown = item == set.get_unknown_item();
    if (is_unknown && set.has_item_features()) continue;
    const double count = is_unknown ? 0 : item_counts[item];
    weights[layout.linear(item)] = static_cast<float>(std::log((count + 0.1) / mean_count));
  }
  return weights;
}

}  // namespace

QuerySource::QuerySource(const InteractionSet& set, const InteractionLog& log)
    : set_(&set),
      log_(&log),
      item_counts_(count_items(log, set.get_item_count())),
      user_weights_(compute_user_weights(log)),
      sampler_(item_counts_, get_negative_count(set)) {}

std::vector<uint32_t> QuerySource::list_examples() const {
  const size_t distinct_count = set_->is_timed ? log_->items.size() : log_->get_user_count();
  std::vector<uint32_t> examples(distinct_count * (set_->is_timed ? 1 : kPassCount));
  for (size_t index = 0; index < examples.size(); ++index) {
    examples[index] = static_cast<uint32_t>(
        is_large(*set_) && !set_->is_timed ? index / kPassCount : index % distinct_count);
  }
  return examples;
}

// In a large log, a user's consecutive examples stay together. Their histories overlap, so a batch
// reads and updates far fewer distinct features, each of which is a cache miss.
void QuerySource::shuffle_examples(std::span<uint32_t> examples, std::mt19937_64& random) const {
  if (!is_large(*set_)) {
    std::ranges::shuffle(examples, random);
    return;
  }
  const size_t run_length = set_->is_timed ? kTimedRunLength : kPassCount;
  for (size_t count = examples.size() / run_length; count > 1; --count) {
    const size_t other = random() % count;
    if (other == count - 1) continue;
    std::ranges::swap_ranges(examples.subspan((count - 1) * run_length, run_length),
                             examples.subspan(other * run_length, run_length));
  }
}

// Small data sets use smaller batches, so that an epoch has enough updates.
size_t QuerySource::get_batch_size() const {
  constexpr size_t kMinBatchCount = 32;
  constexpr size_t kUsersPerBatch = 64;
  if (set_->is_timed) {
    return std::clamp<size_t>(log_->items.size() / kMinBatchCount, 1, kQueriesPerBatch);
  }
  const size_t example_count = size_t{log_->get_user_count()} * kPassCount;
  size_t limit = log_->items.size() < kMinShardedSize ? kUsersPerBatch : 4 * kUsersPerBatch;
  if (has_query_per_target(*set_)) limit = kQueriesPerBatch * example_count / log_->items.size();
  return std::max<size_t>(std::min(example_count / kMinBatchCount, limit), 1);
}

void QuerySource::fill_batch(std::span<const uint32_t> examples, std::mt19937_64& random,
                             QueryBatch& batch) const {
  batch.clear();
  const std::vector<size_t>& starts = log_->user_starts;
  for (const uint32_t example : examples) {
    const size_t first_target = batch.targets.size();
    uint32_t user = example;
    if (set_->is_timed) {
      user = static_cast<uint32_t>(std::ranges::upper_bound(starts, example) - starts.begin() - 1);
      batch.add_next_item_query(user, example);
    } else {
      batch.add_held_out_queries(user, [&](size_t) { return random() % kPassCount == 0; });
    }
    for (float& weight : std::span(batch.target_weights).subspan(first_target)) {
      weight *= user_weights_[user];
    }
  }
}

double QuerySource::estimate_epoch_work(size_t width) const {
  const auto interaction_count = static_cast<double>(log_->items.size());
  const double query_count = has_query_per_target(*set_)
                                 ? interaction_count
                                 : static_cast<double>(log_->get_user_count()) * kPassCount;
  const auto negative_count =
      static_cast<double>(std::min(get_negative_count(*set_), item_counts_.size()));
  const auto floats = static_cast<double>(width);
  return query_count * negative_count * (2 + 0.25 * floats) +
         interaction_count * (set_->is_timed ? 60 : 15) * floats;
}

RankingLearner::RankingLearner(const WeightLayout& layout, const InteractionSet& set,
                               const QuerySource& source, const RankingSettings& settings)
    : layout_(&layout),
      source_(&source),
      settings_(settings),
      random_(settings.seed),
      examples_(source.list_examples()),
      current_(make_initial_ranking_weights(layout, set, source, random_)),
      average_(layout.size),
      states_(layout.features) {
  const size_t shard_count = is_large(set) ? kShardCount : 1;
  while (shards_.size() < shard_count) {
    shards_.push_back({QueryBatch(set, source.log()), SoftmaxPass(layout, set),
                       SparseGradient(layout), std::mt19937_64(random_())});
  }
  if (settings.prior != nullptr) apply_prior(layout, *settings.prior, current_);
  set_penalties(set);
}

// With a prior, the accumulators start as in Optimizer::set_prior.
void RankingLearner::set_penalties(const InteractionSet& set) {
  const auto step_size = static_cast<float>(shards_.size() * source_->get_batch_size());
  for (uint32_t feature = 0; feature < states_.size(); ++feature) {
    AdaGradState& state = states_[feature];
    float penalty = settings_.l2;
    if (const Prior* const prior = settings_.prior) {
      // The model keeps the weights of a feature that the log does not count.
      penalty = set.features.feature_counts[feature] == 0
                    ? kFreezingPenalty
                    : prior->compute_penalty(feature, penalty, settings_.init_weight).factors;
      state.factor_squares += std::pow(penalty * settings_.learning_rate, 2.0F);
      state.linear_squares += std::pow(penalty * kLinearRate * settings_.learning_rate, 2.0F);
    }
    state.step_penalty = penalty * step_size / static_cast<float>(examples_.size());
  }
}

void RankingLearner::compute_gradient(Shard& shard, std::span<const uint32_t> examples) {
  shard.gradient.clear();
  source_->fill_batch(examples, shard.random, shard.batch);
  if (shard.batch.queries.empty()) return;
  for (const std::vector<uint32_t>* features : {&shard.batch.histories.ids, &shard.batch.targets}) {
    for (const uint32_t feature : *features) prefetch_weights(*layout_, current_.data(), feature);
  }
  shard.pass.forward(current_.data(), shard.batch, source_->sampler(), shard.random);
  shard.loss += shard.pass.backward(current_.data(), shard.batch, shard.gradient);
}

// Of the shards that list a feature, one updates it. The update is the
// proximal step of kernels.cpp, with the penalty of all steps since the feature's last one.
void RankingLearner::update_features(size_t shard_index) {
  constexpr size_t kPrefetchDistance = 8;
  const uint32_t width = layout_->width;
  SparseGradient& own = shards_[shard_index].gradient;
  const std::span<const uint32_t> features = own.get_features();
  for (size_t index = 0; index < features.size(); ++index) {
    const uint32_t later = features[std::min(index + kPrefetchDistance, features.size() - 1)];
    prefetch_weights(*layout_, current_.data(), later);
    __builtin_prefetch(&states_[later]);
    const uint32_t feature = features[index];
    size_t owner = feature % shards_.size();
    while (!shards_[owner].gradient.has_feature(feature)) owner = (owner + 1) % shards_.size();
    if (owner != shard_index) continue;
    auto values = Eigen::VectorXf::Map(own.get_values(feature), width + 1);
    for (Shard& shard : shards_) {
      if (&shard.gradient == &own || !shard.gradient.has_feature(feature)) continue;
      values += Eigen::VectorXf::Map(shard.gradient.get_values(feature), width + 1);
    }
    const auto gradient = Eigen::VectorXf::Map(values.data(), width);
    const float slope = values[width];
    AdaGradState& state = states_[feature];
    state.factor_squares += gradient.squaredNorm();
    state.linear_squares += slope * slope;
    const float inverse_rate = std::sqrt(state.factor_squares) / settings_.learning_rate;
    const float decay = state.step_penalty * static_cast<float>(step_count_ - state.last_step);
    const float scale = 1 / (inverse_rate + decay);
    state.last_step = step_count_;
    auto factors = Eigen::VectorXf::Map(&current_[layout_->factors(feature)], width);
    factors = (inverse_rate * scale) * factors - scale * gradient;
    float& linear = current_[layout_->linear(feature)];
    const float linear_rate = kLinearRate * settings_.learning_rate;
    linear -= linear_rate * slope / std::sqrt(state.linear_squares);
    if (settings_.prior == nullptr) continue;
    const float* const prior = settings_.prior->weights.data();
    factors +=
        (decay * scale) * Eigen::VectorXf::Map(prior + layout_->factors(feature), layout_->width);
    linear += (prior[layout_->linear(feature)] - linear) * decay /
              (std::sqrt(state.linear_squares) / linear_rate + decay);
  }
}

double RankingLearner::run_epoch() {
  source_->shuffle_examples(examples_, random_);
  const size_t batch_size = source_->get_batch_size();
  for (size_t first = 0; first < examples_.size(); first += batch_size * shards_.size()) {
    ++step_count_;
    parallel_for(settings_.thread_count, shards_.size(), 1, [&](size_t index, size_t /*count*/) {
      const size_t begin = std::min(first + index * batch_size, examples_.size());
      compute_gradient(shards_[index], std::span(examples_).subspan(
                                           begin, std::min(batch_size, examples_.size() - begin)));
    });
    parallel_for(settings_.thread_count, shards_.size(), 1,
                 [this](size_t index, size_t /*count*/) { update_features(index); });
  }
  update_average(std::max(0.4F, 1 / static_cast<float>(++epoch_count_)), current_, average_);
  double loss = 0;
  for (Shard& shard : shards_) loss += std::exchange(shard.loss, 0);
  return loss / static_cast<double>(source_->log().items.size());
}

}  // namespace edgefm::fm
