// The checks and state changes of an edgefm_ranking that every kind of ranking shares.
#pragma once

#include "catalogue_layout.h"
#include "edgefm/rank.h"

namespace edgefm::runtime {

// Positions `begin` to `end` of the candidates or, if those are null, of the catalogue.
struct ItemRange {
  const uint32_t* candidates;
  uint32_t begin;
  uint32_t end;
};

inline void reset_scan(edgefm_ranking& ranking) {
  ranking.count = ranking.position = ranking.done = 0;
}

// For a ranking in one call, which needs no hashes. Clearing them makes a later slice start a new
// scan.
inline void reset_request(edgefm_ranking& ranking) {
  reset_scan(ranking);
  ranking.private_request_hashes[0] = ranking.private_request_hashes[1] = 0;
}

inline edgefm_status check_ranking(const edgefm_ranking& ranking, uint32_t item_count) {
  if ((ranking.best == nullptr && ranking.capacity != 0) ||
      (ranking.candidates == nullptr && ranking.candidate_count != 0)) {
    return EDGEFM_ERROR_NULL_ARGUMENT;
  }
  if (ranking.excluded != nullptr && ranking.excluded_words < EDGEFM_MASK_WORDS(item_count)) {
    return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  }
  return EDGEFM_OK;
}

inline ItemRange get_whole_range(const edgefm_ranking& ranking, uint32_t item_count) {
  return {ranking.candidates, 0,
          ranking.candidates != nullptr ? ranking.candidate_count : item_count};
}

inline edgefm_status check_candidates(ItemRange range, uint32_t item_count) {
  for (uint32_t i = range.begin; range.candidates != nullptr && i < range.end; ++i) {
    if (range.candidates[i] >= item_count) return EDGEFM_ERROR_INVALID_ARGUMENT;
  }
  return EDGEFM_OK;
}

// Adds the ids to the sorted results, and marks the ranking as done.
inline edgefm_status finalize_results(const format::Catalogue& catalogue, edgefm_ranking& ranking) {
  const uint32_t item_count = catalogue.count();
  const format::ItemIds ids(catalogue);
  for (edgefm_ranked* item = ranking.best; item != ranking.best + ranking.count; ++item) {
    if (item->index >= item_count) return EDGEFM_ERROR_BAD_STATE;
    item->id = ids[item->index];
  }
  ranking.done = 1;
  return EDGEFM_OK;
}

}  // namespace edgefm::runtime
