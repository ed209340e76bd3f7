// Scans the catalogue, and pushes the items that reach the current threshold to a TopKHeap.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/ranking/group_filter.h"
#include "kernels/ranking/item_scorer.h"
#include "kernels/ranking/mlp_tile.h"
#include "kernels/ranking/shared_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Vectors of items that share each load of the query, and one test against the threshold.
constexpr uint32_t kScanVectors = kSpecialize ? 4 : ItemDots::kVectorsPerPass;
constexpr uint32_t kScanItems = kScanVectors * kLanes;

constexpr float kInfinity = __builtin_huge_valf();

// The scores of kScanItems items.
struct ScanTile {
  Floats scores[kScanVectors];

  // Combines the vectors lane by lane, as a balanced tree.
  template <uint32_t kFirst = 0, uint32_t kCount = kScanVectors, typename Combine>
  EDGEFM_INLINE Floats reduce(const Combine& combine) const {
    if constexpr (kCount == 1) {
      return scores[kFirst];
    } else {
      return combine(reduce<kFirst, kCount / 2>(combine),
                     reduce<kFirst + kCount / 2, kCount / 2>(combine));
    }
  }

  EDGEFM_INLINE Floats get_lane_maxima() const {
    return reduce([](const Floats& a, const Floats& b) EDGEFM_INLINE_LAMBDA { return max(a, b); });
  }

  // Leaves `non_finite_sum` unchanged unless a score is not finite.
  EDGEFM_INLINE void accumulate_non_finite(Floats& non_finite_sum) const {
    const Floats total =
        reduce([](const Floats& a, const Floats& b) EDGEFM_INLINE_LAMBDA { return add(a, b); });
    non_finite_sum = mul_add(total, splat(0), non_finite_sum);
  }

  EDGEFM_INLINE void store(float* lanes) const {
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kScanVectors; ++v) store_floats(lanes + v * kLanes, scores[v]);
  }
};

// Pushes the items of a tile whose scores are in [low, high). Iterating over a bit mask avoids a
// branch misprediction per item.
EDGEFM_SHARED void push_scores_in_range(const CatalogueView& items, const float* scores,
                                        uint32_t first, float low, float high, TopKHeap& heap) {
  // A 64-bit bit scan is a library call on Cortex-M.
  std::conditional_t<(kScanItems > 32), uint64_t, uint32_t> item_mask = 0;
  const float bound = max(low, heap.threshold());
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kScanItems; i += kLanes)
    item_mask |= decltype(item_mask){compare_at_least_mask(load_floats(scores + i), bound)} << i;
  for (; item_mask != 0; item_mask &= item_mask - 1) {
    const auto item = static_cast<uint32_t>(kScanItems > 32 ? __builtin_ctzll(item_mask)
                                                            : __builtin_ctz(item_mask));
    if (scores[item] < high) heap.push(items.indices[first + item], scores[item]);
  }
}

#ifdef EDGEFM_SPECIALIZE
// Most heap insertions occur early in a scan, and are later evicted. The initial tiles are
// therefore all scored first, recording the maximum of each of kSubsetCount subsets. At least k
// items score as high as the kth largest maximum, so items below it are pushed only if the mask
// excludes some of those.
constexpr uint32_t kMaxInitialTiles = 64;
constexpr uint32_t kSubsetCount = 32;
// An ordered catalogue starts with its best items, and the groups after those may be skipped.
constexpr uint32_t kOrderedInitialTiles = 128 / kScanItems;

// Returns 0 if a scan of `tile_count` tiles for the top `k` gains nothing from initial tiles.
EDGEFM_INLINE uint32_t count_initial_tiles(uint32_t tile_count, uint32_t k, bool is_ordered) {
  if (is_ordered)
    return tile_count >= kOrderedInitialTiles && k <= kSubsetCount ? kOrderedInitialTiles : 0;
  const uint32_t count = std::min(tile_count, kMaxInitialTiles);
  return count / 2 >= k ? count : 0;
}

inline float find_kth_largest(const float (&maxima)[kSubsetCount], uint32_t k) {
  constexpr uint32_t kVectors = kSubsetCount / kLanes;
  Floats candidates[kVectors];
  __builtin_memcpy(candidates, maxima, sizeof(candidates));
  UintVector ranks[kVectors] = {};
  for (const float other : maxima) {
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v)
      ranks[v] -= reinterpret_cast<UintVector>(other >= candidates[v]);
  }
  Floats kth = splat(-kInfinity);
  EDGEFM_UNROLL
  for (uint32_t v = 0; v < kVectors; ++v) kth = max(kth, ranks[v] >= k ? candidates[v] : kth);
  return reduce_max(kth);
}

template <Precision kPrecision>
EDGEFM_INLINE void scan_initial_tiles(const ItemScorer& scorer, uint32_t tiles,
                                      Floats& non_finite_sum, TopKHeap& heap) {
  alignas(sizeof(Floats)) float scores[kMaxInitialTiles][kScanItems];
  alignas(sizeof(Floats)) float tile_maxima[kMaxInitialTiles][kLanes];
  alignas(sizeof(Floats)) float subset_maxima[kSubsetCount];
  for (float& best : subset_maxima) best = -kInfinity;
  for (uint32_t t = 0; t < tiles; ++t) {
    ScanTile tile;
    scorer.score<kPrecision>(t * kScanItems, tile.scores);
    tile.accumulate_non_finite(non_finite_sum);
    tile.store(scores[t]);
    store_floats(tile_maxima[t], tile.get_lane_maxima());
    float* const subsets = subset_maxima + t * kLanes % kSubsetCount;
    store_floats(subsets, max(load_floats(subsets), tile.get_lane_maxima()));
  }
  const float bound = find_kth_largest(subset_maxima, heap.capacity());
  uint64_t tile_mask = 0;
  for (uint32_t t = 0; t < tiles; ++t)
    tile_mask |= static_cast<uint64_t>(!are_all_below(load_floats(tile_maxima[t]), bound)) << t;
  for (; tile_mask != 0; tile_mask &= tile_mask - 1) {
    const auto t = static_cast<uint32_t>(__builtin_ctzll(tile_mask));
    push_scores_in_range(scorer.items(), scores[t], t * kScanItems, bound, kInfinity, heap);
  }
  if (heap.threshold() >= bound) return;
  for (uint32_t t = 0; t < tiles; ++t)
    push_scores_in_range(scorer.items(), scores[t], t * kScanItems, -kInfinity, bound, heap);
}
#endif

constexpr uint32_t kItemsAhead = 128;

#ifdef EDGEFM_HAS_COARSE_DOTS
// Returns the first int8 tile in [first, end) whose coarse scores are not all finite and below
// `threshold`, or `end`.
inline __attribute__((noinline)) uint32_t skip_coarse_tiles(const ItemScorer& coarse_scorer,
                                                            uint32_t first, uint32_t end,
                                                            float threshold) {
  for (; first != end; first += kScanItems) {
    ScanTile tile;
    coarse_scorer.score<Precision::Int8, CoarseItemDots>(first, tile.scores);
    Floats maxima = tile.get_lane_maxima();
    tile.accumulate_non_finite(maxima);
    if (compare_at_least_mask(sub(splat(threshold), maxima), 0x1p-126F) != (1U << kLanes) - 1)
      break;
  }
  return first;
}

// A tile then passes the coarse test seldom enough, even if the items are in random order.
EDGEFM_INLINE uint64_t get_first_coarse_position(const TopKHeap& heap) {
  return uint64_t{heap.capacity()} * 8 * kScanItems;
}
#endif

// Positions `begin` to `end`, both multiples of kScanItems.
template <Precision kPrecision>
bool scan_full_tiles(const ItemScorer& scorer, GroupFilter& filter, uint32_t begin, uint32_t end,
                     TopKHeap& heap) {
  Floats non_finite_sum = splat(0);
#ifdef EDGEFM_SPECIALIZE
  const uint32_t tiles =
      count_initial_tiles(end / kScanItems, heap.capacity(), filter.is_enabled());
  if (begin == 0 && tiles != 0) {
    scan_initial_tiles<kPrecision>(scorer, tiles, non_finite_sum, heap);
    begin = tiles * kScanItems;
  }
#endif
#ifdef EDGEFM_HAS_COARSE_DOTS
  const bool can_skip_coarsely = kPrecision == Precision::Int8 && !filter.is_enabled() &&
                                 end > get_first_coarse_position(heap) &&
                                 scorer.supports_coarse_scores();
  const ItemScorer coarse_scorer = can_skip_coarsely ? scorer.make_coarse_scorer() : scorer;
#endif
  const bool prefetches = scorer.is_prefetch_enabled();
  for (uint32_t first = begin; first != end;) {
    first = filter.find_candidate(first, end, heap.threshold()) / kScanItems * kScanItems;
    constexpr uint32_t kTestedItems = std::max(kScanItems, format::kGroupItems);
    const uint32_t next_test =
        filter.is_enabled() ? std::min(format::round_up(first + 1, kTestedItems), end) : end;
    for (; first != next_test; first += kScanItems) {
#ifdef EDGEFM_HAS_COARSE_DOTS
      if (can_skip_coarsely && first >= get_first_coarse_position(heap)) {
        first = skip_coarse_tiles(coarse_scorer, first, next_test, heap.threshold());
        if (first == next_test) break;
      }
#endif
      if (prefetches) scorer.prefetch<kPrecision>(first + kItemsAhead, kScanItems);
      ScanTile tile;
      scorer.score<kPrecision>(first, tile.scores);
      tile.accumulate_non_finite(non_finite_sum);
      if (__builtin_expect(are_all_below(tile.get_lane_maxima(), heap.threshold()), 1)) continue;
      alignas(sizeof(Floats)) float lanes[kScanItems];
      tile.store(lanes);
      push_scores_in_range(scorer.items(), lanes, first, -kInfinity, kInfinity, heap);
    }
  }
  return is_finite(sum(non_finite_sum));
}

// Adds the MLP's term to the scores of some items.
inline void add_mlp(const RankJob& job, const CatalogueView& items, const uint32_t* indices,
                    uint32_t count, float* scores) {
  const MlpTile tile(job.model, job.scratch);
  if (items.first_layer != nullptr) {
    for (uint32_t r = 0; r < count; ++r)
      tile.merge_stored_first_layer(job.context, items, indices[r], r);
  } else {
    for (uint32_t r = 0; r < count; ++r)
      look_up_embeddings(job.model, get_stored_row(*items.entries, indices[r]), tile.row(r));
    tile.merge_computed_first_layer(job.context, count);
  }
  tile.add_later_layers(count, scores);
}

// The general scan, for shortlists and for models with an MLP.
inline bool scan_item_by_item(const RankJob& job, const CatalogueView& items,
                              const ItemScorer& scorer, ItemRange range, TopKHeap& heap) {
  const uint32_t capacity = MlpTile::capacity(job);
  float lanes[kLanes];
  uint32_t scored = format::kNone;  // the vector that `lanes` holds
  for (uint32_t next = range.begin; next < range.end;) {
    uint32_t indices[kMaxLayerRows];
    float scores[kMaxLayerRows];
    uint32_t count = 0;
    for (; count < capacity && next < range.end; ++next) {
      const uint32_t index = range.candidates != nullptr ? range.candidates[next] : next;
      if (heap.excludes(index)) continue;
      const uint32_t position = items.positions[index];
      if (scored != position / kLanes) scorer.score_vector(position, lanes);
      scored = position / kLanes;
      indices[count] = index;
      scores[count++] = lanes[position % kLanes];
    }
    if (has_mlp(job.model) && items.includes_mlp && count != 0)
      add_mlp(job, items, indices, count, scores);
    for (uint32_t r = 0; r < count; ++r) {
      if (!is_finite(scores[r])) return false;
      if (scores[r] >= heap.threshold()) heap.push(indices[r], scores[r]);
    }
  }
  return true;
}

// Scans positions [begin, end), which are fewer than a tile.
inline __attribute__((noinline)) bool scan_partial_tile(const ItemScorer& scorer,
                                                        GroupFilter& filter, uint32_t begin,
                                                        uint32_t end, TopKHeap& heap) {
  for (uint32_t position = filter.find_candidate(begin, end, heap.threshold()); position < end;) {
    float lanes[kLanes];
    scorer.score_vector(position, lanes);
    const uint32_t next = std::min(position - position % kLanes + kLanes, end);
    if constexpr (kSpecialize) {
      // Skips the vector if all lanes are below the threshold, including lanes outside the range.
      const Floats scores = load_floats(lanes);
      if (is_finite(sum(scores)) && reduce_max(scores) < heap.threshold()) position = next;
    }
    for (; position < next; ++position) {
      const float score = lanes[position % kLanes];
      if (!is_finite(score)) return false;
      if (score >= heap.threshold()) heap.push(scorer.items().indices[position], score);
    }
  }
  return true;
}

inline bool scan(const RankJob& job, const CatalogueView& items, ItemRange range, TopKHeap& heap) {
  if constexpr (is_part_enabled(EDGEFM_PART_FM)) {
    if (items.shared_rows != nullptr) return scan_shared_rows(job, items, range, heap);
  }
  const ItemScorer scorer(job, items);
  if (range.candidates != nullptr || (has_mlp(job.model) && items.includes_mlp))
    return scan_item_by_item(job, items, scorer, range, heap);
  GroupFilter filter(job, items);
  const uint32_t begin = std::min(range.begin + -range.begin % kScanItems, range.end);
  const uint32_t end = std::max(range.end - range.end % kScanItems, begin);
  bool finite = scan_partial_tile(scorer, filter, range.begin, begin, heap);
  with_precision(items.precision, [&](auto tag) EDGEFM_INLINE_LAMBDA {
    if constexpr (tag != Precision::Int4)
      finite &= scan_full_tiles<tag>(scorer, filter, begin, end, heap);
  });
  return finite && scan_partial_tile(scorer, filter, end, range.end, heap);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
