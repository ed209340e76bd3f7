// Recall and NDCG of top-N lists, with binary relevance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace edgefm::evaluate {

// Both are means over the lists, and NaN for none.
class RankingMetrics {
 public:
  explicit RankingMetrics(uint32_t top) : top_(top) {}

  // `ranked` has at most `top` items, best first. `relevant` is ascending and distinct.
  // `relevant_count` is positive, and also counts the relevant items that cannot be ranked.
  void add(std::span<const uint32_t> ranked, std::span<const uint32_t> relevant,
           size_t relevant_count);
  void add(const RankingMetrics& other);

  // The fraction of a list's relevant items that it has.
  double recall() const { return recall_sum_ / static_cast<double>(list_count_); }
  // A hit at rank r gains 1 / log2(r + 1). The sum is divided by that of an ideal list.
  double ndcg() const { return ndcg_sum_ / static_cast<double>(list_count_); }

 private:
  uint32_t top_;
  uint64_t list_count_ = 0;
  double recall_sum_ = 0;
  double ndcg_sum_ = 0;
};

}  // namespace edgefm::evaluate
