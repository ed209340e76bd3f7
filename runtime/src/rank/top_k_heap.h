// The top k items so far, as a min-heap in the caller's array.
#pragma once

#include <cstdint>

#include "edgefm/rank.h"
#include "table_rows.h"

namespace edgefm::runtime {

class TopKHeap {
 public:
  explicit TopKHeap(edgefm_ranking& ranking);

  // An item is rejected if its score is lower than this. At an equal score, its index decides.
  EDGEFM_INLINE float threshold() const { return threshold_; }

  EDGEFM_INLINE uint32_t capacity() const { return ranking_.capacity; }

  EDGEFM_INLINE bool excludes(uint32_t index) const {
    return ranking_.excluded != nullptr &&
           (ranking_.excluded[index / 32] >> (index % 32) & 1U) != 0;
  }

  void push(uint32_t index, float score);

  // Sorts the array by descending score.
  void sort();

 private:
  bool contains(uint32_t index) const;
  bool admits(uint32_t index);
  void push_on_heap(uint32_t index, float score);
  void sift_down(edgefm_ranked item, uint32_t count);

  edgefm_ranking& ranking_;
  float threshold_;
  uint32_t pushed_index_end_;  // no index at or above this has been pushed
};

}  // namespace edgefm::runtime
