#include "evaluate/ranking_metrics.h"

#include <algorithm>
#include <cmath>

namespace edgefm::evaluate {

void RankingMetrics::add(std::span<const uint32_t> ranked, std::span<const uint32_t> relevant,
                         size_t relevant_count) {
  const auto compute_gain = [](size_t index) {
    return 1 / std::log2(static_cast<double>(index) + 2);
  };
  double hit_count = 0;
  double gain = 0;
  for (size_t index = 0; index < ranked.size(); ++index) {
    if (!std::ranges::binary_search(relevant, ranked[index])) continue;
    ++hit_count;
    gain += compute_gain(index);
  }
  double ideal_gain = 0;
  for (size_t index = 0; index < std::min<size_t>(top_, relevant_count); ++index) {
    ideal_gain += compute_gain(index);
  }
  ++list_count_;
  recall_sum_ += hit_count / static_cast<double>(relevant_count);
  ndcg_sum_ += gain / ideal_gain;
}

void RankingMetrics::add(const RankingMetrics& other) {
  list_count_ += other.list_count_;
  recall_sum_ += other.recall_sum_;
  ndcg_sum_ += other.ndcg_sum_;
}

}  // namespace edgefm::evaluate
