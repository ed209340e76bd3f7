#include "trainers/fm/ranking_validation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <random>

#include "base/parallel.h"
#include "evaluate/ranking_metrics.h"
#include "trainers/fm/residual_mlp.h"
#include "trainers/fm/softmax_pass.h"

namespace edgefm::fm {
namespace {

// More would give the most active users most of the queries.
constexpr size_t kMaxTimedCountPerUser = 5;
constexpr size_t kMlpShortlistSize = 40;
constexpr size_t kScoreBlockSize = size_t{1} << 19U;
constexpr size_t kValidationTaskCount = 4;

// Limits a validation to about 2e8 scores, where that leaves enough queries.
size_t get_max_query_count(uint32_t item_count) {
  return std::clamp<size_t>(200000000 / item_count, 1000, 5000);
}

struct ScoredItem {
  float score;
  uint32_t item;
};

// Best first. Scores of -infinity are left out.
void select_best_items(std::span<const float> scores, size_t count, std::vector<ScoredItem>& best) {
  best.clear();
  float threshold = -std::numeric_limits<float>::infinity();
  for (uint32_t item = 0; item < scores.size(); ++item) {
    if (!(scores[item] > threshold)) continue;
    best.insert(std::ranges::upper_bound(best, scores[item], std::greater(), &ScoredItem::score),
                {scores[item], item});
    if (best.size() > count) best.pop_back();
    if (best.size() == count) threshold = best.back().score;
  }
}

// Ranks one query's items. One for each thread.
class QueryRanker {
 public:
  QueryRanker(const QueryBatch& batch, const float* weights, PairMlp* mlp)
      : batch_(&batch), weights_(weights), mlp_(mlp) {}

  // Overwrites the seen items' `scores`.
  void add_query(const Query& query, std::span<float> scores, evaluate::RankingMetrics& metrics) {
    relevant_.assign_range(batch_->get_targets(query));
    std::ranges::sort(relevant_);
    relevant_.erase(std::ranges::unique(relevant_).begin(), relevant_.end());
    for (const uint32_t item : batch_->seen_items[query.history]) {
      if (std::ranges::binary_search(relevant_, item)) continue;
      scores[item] = -std::numeric_limits<float>::infinity();
    }
    select_best_items(scores, mlp_ != nullptr ? kMlpShortlistSize : RankingValidator::kTop, best_);
    if (mlp_ != nullptr && !best_.empty()) add_mlp_scores(query);
    best_.resize(std::min<size_t>(best_.size(), RankingValidator::kTop));
    list_best_items();
    metrics.add(ranked_, relevant_, relevant_.size());
  }

 private:
  void list_best_items() {
    ranked_.clear();
    for (const ScoredItem& scored : best_) ranked_.push_back(scored.item);
  }

  void add_mlp_scores(const Query& query) {
    list_best_items();
    mlp_->set_inputs(weights_, *batch_, query, ranked_, 0);
    std::vector<float> outputs(best_.size());
    mlp_->pass().forward(weights_, outputs.size(), outputs.data());
    for (size_t index = 0; index < best_.size(); ++index) best_[index].score += outputs[index];
    std::ranges::stable_sort(best_, std::greater(), &ScoredItem::score);
  }

  const QueryBatch* batch_;
  const float* weights_;
  PairMlp* mlp_;  // may be null
  std::vector<uint32_t> relevant_;
  std::vector<ScoredItem> best_;
  std::vector<uint32_t> ranked_;
};

}  // namespace

RankingValidator::RankingValidator(const WeightLayout& layout, const InteractionSet& set,
                                   double fraction, uint64_t seed)
    : layout_(&layout), set_(&set), is_held_out_(set.log.items.size()), batch_(set, set.log) {
  const InteractionLog& log = set.log;
  std::mt19937_64 random(seed);
  std::vector<uint32_t> users(log.get_user_count());
  std::iota(users.begin(), users.end(), 0U);
  std::ranges::shuffle(users, random);
  std::vector<size_t> indices;
  for (const uint32_t user : users) {
    if (batch_.queries.size() >= get_max_query_count(set.get_item_count())) break;
    indices.resize(log.get_user_items(user).size());
    if (indices.size() < 2) continue;
    std::iota(indices.begin(), indices.end(), log.user_starts[user]);
    if (!set.is_timed) std::ranges::shuffle(indices, random);
    // Stochastic rounding, so that users with short histories take part too.
    auto count = static_cast<size_t>(fraction * static_cast<double>(indices.size()) +
                                     static_cast<double>(random() >> 11U) * 0x1p-53);
    if (set.is_timed) count = std::min(count, kMaxTimedCountPerUser);
    if (!log.contexts.empty()) count = std::min(count, 10 * kMaxTimedCountPerUser);
    for (const size_t index : std::span(indices).last(std::min(count, indices.size() - 1))) {
      is_held_out_[index] = true;
      if (set.is_timed) batch_.add_next_item_query(user, index);
    }
    if (!set.is_timed) {
      batch_.add_held_out_queries(user,
                                  [this](size_t index) -> bool { return is_held_out_[index]; });
    }
  }
}

double RankingValidator::measure_ndcg(const Weights& weights, bool uses_mlp,
                                      uint32_t thread_count) const {
  if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); })) return NAN;
  std::vector<Candidate> items;
  for (uint32_t item = 0; item < set_->get_item_count(); ++item) items.push_back({item, 0});
  const size_t block_size = std::max<size_t>(kScoreBlockSize / items.size(), 16);
  const size_t task_size = batch_.queries.size() / kValidationTaskCount + 1;
  std::vector parts(kValidationTaskCount, evaluate::RankingMetrics(kTop));
  parallel_for(thread_count, batch_.queries.size(), task_size, [&](size_t first, size_t count) {
    CandidateScorer scorer(*layout_, *set_);
    scorer.set_candidates(weights.data(), items);
    std::optional<PairMlp> mlp;
    if (uses_mlp) mlp.emplace(*layout_, *set_, 0, 0);
    QueryRanker ranker(batch_, weights.data(), mlp ? &*mlp : nullptr);
    for (size_t done = 0; done < count; done += block_size) {
      const auto queries =
          std::span(batch_.queries).subspan(first + done, std::min(block_size, count - done));
      scorer.score(weights.data(), batch_, queries);
      for (size_t index = 0; index < queries.size(); ++index) {
        ranker.add_query(queries[index], scorer.get_scores(index).first(items.size()),
                         parts[first / task_size]);
      }
    }
  });
  evaluate::RankingMetrics metrics(kTop);
  for (const evaluate::RankingMetrics& part : parts) metrics.add(part);
  return metrics.ndcg();
}

double RankingValidator::measure_most_popular_ndcg(const std::vector<uint32_t>& item_counts) const {
  evaluate::RankingMetrics metrics(kTop);
  QueryRanker ranker(batch_, nullptr, nullptr);
  std::vector<float> scores;
  for (const Query& query : batch_.queries) {
    scores.assign(item_counts.begin(), item_counts.end());
    ranker.add_query(query, scores, metrics);
  }
  return metrics.ndcg();
}

}  // namespace edgefm::fm
