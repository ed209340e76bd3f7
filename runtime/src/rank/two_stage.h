// Two-stage DeepFM ranking: a scan without the MLP selects a shortlist, which the MLP then scores.
#pragma once

#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime {

// Returns an empty ranking with the filters of `ranking`, whose array is at the end of the scratch.
edgefm_ranking make_shortlist(const RankJob& job, uint32_t length, const edgefm_ranking& ranking);

// Returns the number of steps in a scan for `ranking`: the length of the shortlist or, if that is
// below `ranking.capacity`, the number of items, which the MLP then all scores.
uint32_t count_second_stage_steps(const format::Catalogue& catalogue,
                                  const edgefm_ranking& ranking);

// Selects the shortlist, and pushes the items of steps [begin, end) to `heap`.
edgefm_status scan_in_two_stages(const RankJob& job, const format::Catalogue& catalogue,
                                 const edgefm_ranking& ranking, uint32_t begin, uint32_t end,
                                 TopKHeap& heap);

}  // namespace edgefm::runtime
