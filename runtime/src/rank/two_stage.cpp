#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "model/scratch_layout.h"
#include "rank/two_stage.h"

namespace edgefm::runtime {
namespace {

bool uses_shortlist(const format::Catalogue& catalogue, const edgefm_ranking& ranking) {
  return ranking.capacity <= catalogue.shortlist_length();
}

}  // namespace

edgefm_ranking make_shortlist(const RankJob& job, uint32_t length, const edgefm_ranking& ranking) {
  const uint32_t scratch_size =
      job.has_batch_scratch ? job.model.batch_scratch_size : job.model.scratch_size;
  edgefm_ranking shortlist = ranking;
  shortlist.best =
      reinterpret_cast<edgefm_ranked*>(static_cast<uint8_t*>(job.scratch) + scratch_size) - length;
  shortlist.capacity = length;
  shortlist.count = 0;
  return shortlist;
}

uint32_t count_second_stage_steps(const format::Catalogue& catalogue,
                                  const edgefm_ranking& ranking) {
  return uses_shortlist(catalogue, ranking) ? catalogue.shortlist_length()
                                            : get_whole_range(ranking, catalogue.count()).end;
}

edgefm_status scan_in_two_stages(const RankJob& job, const format::Catalogue& catalogue,
                                 const edgefm_ranking& ranking, uint32_t begin, uint32_t end,
                                 TopKHeap& heap) {
  const RankingKernelTable kernels = get_ranking_kernels(job.model);
  const bool has_shortlist = uses_shortlist(catalogue, ranking);
  edgefm_ranking shortlist = make_shortlist(job, catalogue.shortlist_length(), ranking);
  const ItemRange range = has_shortlist ? get_whole_range(ranking, catalogue.count())
                                        : ItemRange{ranking.candidates, begin, end};
  if (const edgefm_status status = check_candidates(range, catalogue.count())) return status;
  if (has_shortlist) {
    TopKHeap first_stage(shortlist);
    if (!kernels.scan(job, {job.model, catalogue}, range, first_stage))
      return EDGEFM_ERROR_OVERFLOW;
    first_stage.sort();
    end = std::min(end, shortlist.count);
  }
  for (uint32_t step = begin; step < end;) {
    uint32_t indices[PooledScratch::kBatchRows];
    edgefm_row rows[PooledScratch::kBatchRows];
    uint32_t count = 0;
    for (; count < PooledScratch::kBatchRows && step < end; ++step) {
      uint32_t index =
          range.candidates != nullptr && !has_shortlist ? range.candidates[step] : step;
      if (has_shortlist) index = shortlist.best[step].index;
      if (heap.excludes(index)) continue;
      indices[count] = index;
      rows[count++] = get_stored_row(*catalogue.entries(), index);
    }
    float scores[PooledScratch::kBatchRows];
    if (count != 0 && kernels.score_candidates(job, rows, count, scores) != EDGEFM_OK)
      return EDGEFM_ERROR_OVERFLOW;
    for (uint32_t i = 0; i < count; ++i) heap.push(indices[i], scores[i]);
  }
  return EDGEFM_OK;
}

}  // namespace edgefm::runtime
