#include "rank/top_k_heap.h"

#include <algorithm>

namespace edgefm::runtime {
namespace {

constexpr float kNoThreshold = -__builtin_huge_valf();

// Branchless, because heap comparisons are mispredicted half the time.
constexpr auto kRanksHigher = [](const edgefm_ranked& a, const edgefm_ranked& b) {
  return (static_cast<int>(a.score > b.score) |
          (static_cast<int>(a.score == b.score) & static_cast<int>(a.index < b.index))) != 0;
};

// For a small k, the array is instead kept sorted, worst first, as one integer key in each `id`.
// Comparisons are then cheap, and no sort remains.
constexpr uint32_t kMaxSortedCapacity = 32;
constexpr int64_t kNoItemKey = INT64_MIN;

EDGEFM_INLINE bool uses_sorted_keys(const edgefm_ranking& ranking) {
  return ranking.capacity <= kMaxSortedCapacity;
}

// Maps the bits of a float to an integer with the same order, and back.
EDGEFM_INLINE int32_t flip_negative(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

EDGEFM_INLINE int64_t make_key(uint32_t index, float score) {
  // Adding 0 turns -0 into the +0 that it ties with.
  return int64_t{flip_negative(format::bit_cast<int32_t>(score + 0.0F))} << 32 | ~index;
}

EDGEFM_INLINE edgefm_ranked decode_key(int64_t key) {
  return {0, ~static_cast<uint32_t>(key),
          format::bit_cast<float>(flip_negative(static_cast<int32_t>(key >> 32)))};
}

// Drops the lowest of `capacity` keys, which is below `key`. The last `count` are items.
EDGEFM_INLINE void insert_key(edgefm_ranked* keys, uint32_t capacity, uint32_t count, int64_t key) {
  edgefm_ranked* const last = keys + (size_t{capacity} - 1);
  edgefm_ranked* hole = last - std::min(count, capacity - 1);
  if constexpr (sizeof(void*) == 8) {
    // No branch depends on the keys, because large cores would mispredict it.
    int64_t current = key;
    for (; hole != last; ++hole) {
      const int64_t next = hole[1].id;
      hole->id = std::min(next, current);
      current = std::max(next, key);
    }
    hole->id = current;
  } else {
    for (; hole != last && hole[1].id < key; ++hole) hole->id = hole[1].id;
    hole->id = key;
  }
}

EDGEFM_INLINE float get_threshold(const edgefm_ranking& ranking) {
  if (ranking.count != ranking.capacity) return kNoThreshold;
  return uses_sorted_keys(ranking) ? decode_key(ranking.best->id).score : ranking.best->score;
}

}  // namespace

TopKHeap::TopKHeap(edgefm_ranking& ranking)
    : ranking_(ranking),
      threshold_(get_threshold(ranking)),
      pushed_index_end_(ranking.count == 0 ? 0 : format::kNone) {
  if (!uses_sorted_keys(ranking) || ranking.count != 0) return;
  for (uint32_t i = 0; i < ranking.capacity; ++i) ranking.best[i].id = kNoItemKey;
}

bool TopKHeap::contains(uint32_t index) const {
  for (uint32_t i = 0; index < pushed_index_end_ && i < ranking_.count; ++i) {
    const edgefm_ranked item = uses_sorted_keys(ranking_)
                                   ? decode_key(ranking_.best[ranking_.capacity - 1 - i].id)
                                   : ranking_.best[i];
    if (item.index == index) return true;
  }
  return false;
}

// Replaces the top of a heap of `count` items, which takes the standard library two passes.
void TopKHeap::sift_down(edgefm_ranked item, uint32_t count) {  // NOLINT: it changes the heap
  edgefm_ranked* const heap = ranking_.best;
  uint32_t hole = 0;
  for (uint32_t child = 1; child < count; child = 2 * hole + 1) {
    if (child + 1 < count) child += kRanksHigher(heap[child], heap[child + 1]) ? 1 : 0;
    if (!kRanksHigher(item, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = item;
}

// Whether the filters admit `index`, and a shortlist has not pushed it before.
EDGEFM_INLINE bool TopKHeap::admits(uint32_t index) {
  if (excludes(index)) return false;
  if (ranking_.candidates == nullptr) return true;
  if (contains(index)) return false;
  pushed_index_end_ = std::max(pushed_index_end_, index + 1);
  return true;
}

// Out of line, so that push needs few registers.
__attribute__((noinline)) void TopKHeap::push_on_heap(uint32_t index, float score) {
  const edgefm_ranked item{0, index, score};
  edgefm_ranked* const heap = ranking_.best;
  const bool is_full = ranking_.count == ranking_.capacity;
  if ((is_full && !kRanksHigher(item, heap[0])) || !admits(index)) return;
  if (is_full) {
    sift_down(item, ranking_.count);
  } else {
    heap[ranking_.count++] = item;
    std::push_heap(heap, heap + ranking_.count, kRanksHigher);
  }
  threshold_ = get_threshold(ranking_);
}

void TopKHeap::push(uint32_t index, float score) {
  if (!uses_sorted_keys(ranking_)) return push_on_heap(index, score);
  const int64_t key = make_key(index, score);
  if (key <= ranking_.best->id || !admits(index)) return;
  insert_key(ranking_.best, ranking_.capacity, ranking_.count, key);
  ranking_.count = std::min(ranking_.count + 1, ranking_.capacity);
  threshold_ = get_threshold(ranking_);
}

void TopKHeap::sort() {
  if (uses_sorted_keys(ranking_)) {
    for (uint32_t i = 0; i < ranking_.capacity / 2; ++i)
      std::swap(ranking_.best[i].id, ranking_.best[ranking_.capacity - 1 - i].id);
    for (uint32_t i = 0; i < ranking_.count; ++i)
      ranking_.best[i] = decode_key(ranking_.best[i].id);
    return;
  }
  for (uint32_t count = ranking_.count; count > 1; --count) {
    const edgefm_ranked worst = ranking_.best[0];
    sift_down(ranking_.best[count - 1], count - 1);
    ranking_.best[count - 1] = worst;
  }
}

}  // namespace edgefm::runtime
