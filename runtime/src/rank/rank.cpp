// Scanning the catalogue against a prepared context, in one call or in slices.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>
#include <iterator>

#include "rank/rank_job.h"
#include "rank/request_hash.h"
#include "rank/two_stage.h"

namespace edgefm::runtime {
namespace {

edgefm_status finalize_ranking(const ModelState& model, const format::Catalogue& catalogue,
                               edgefm_ranking& ranking) {
  for (uint32_t i = 0; ranking.raw == 0 && i < ranking.count; ++i)
    ranking.best[i].score = model.kernels.predict(model, ranking.best[i].score);
  return finalize_results(catalogue, ranking);
}

edgefm_status scan_in_one_stage(const RankJob& job, const format::Catalogue& catalogue,
                                ItemRange range, TopKHeap& heap) {
  if (const edgefm_status status = check_candidates(range, catalogue.count())) return status;
  const bool is_finite =
      get_ranking_kernels(job.model).scan(job, {job.model, catalogue}, range, heap);
  return is_finite ? EDGEFM_OK : EDGEFM_ERROR_OVERFLOW;
}

edgefm_status advance_scan(const RankJob& job, const format::Catalogue& catalogue,
                           uint32_t item_limit, edgefm_ranking& ranking) {
  const bool has_two_stages = is_part_enabled(EDGEFM_PART_MLP) && catalogue.shortlist_length() != 0;
  const uint32_t total = has_two_stages ? count_second_stage_steps(catalogue, ranking)
                                        : get_whole_range(ranking, catalogue.count()).end;
  if (ranking.capacity == 0 || total == 0) return finalize_ranking(job.model, catalogue, ranking);
  if (ranking.position >= total || ranking.count > ranking.capacity) return EDGEFM_ERROR_BAD_STATE;
  const uint32_t begin = ranking.position;
  const uint32_t end = begin + std::min(item_limit, total - begin);
  TopKHeap heap(ranking);
  const edgefm_status status =
      has_two_stages ? scan_in_two_stages(job, catalogue, ranking, begin, end, heap)
                     : scan_in_one_stage(job, catalogue, {ranking.candidates, begin, end}, heap);
  if (status == EDGEFM_ERROR_OVERFLOW) reset_scan(ranking);
  if (status != EDGEFM_OK) return status;
  ranking.position = end;
  if (end < total) return EDGEFM_OK;
  heap.sort();
  return finalize_ranking(job.model, catalogue, ranking);
}

// The part of a request that takes constant time to hash, and that every slice compares.
uint32_t hash_parameters(const RankJob& job, const edgefm_ranking& ranking) {
  const uintptr_t parameters[] = {job.context.header->input_hash,
                                  reinterpret_cast<uintptr_t>(ranking.best),
                                  ranking.capacity,
                                  ranking.raw,
                                  ranking.excluded != nullptr ? 1U : 0U,
                                  ranking.candidates != nullptr ? 1U : 0U,
                                  ranking.candidate_count};
  return hash_array(parameters, std::size(parameters), job.context.header->checksum);
}

// The contents of the mask and the shortlist, which only the first and the last slice hash.
uint32_t hash_filters(const format::Catalogue& catalogue, const edgefm_ranking& ranking) {
  return hash_array(ranking.candidates, ranking.candidate_count,
                    hash_array(ranking.excluded, EDGEFM_MASK_WORDS(catalogue.count()), 0));
}

edgefm_status scan_slice(const RankJob& job, const format::Catalogue& catalogue,
                         uint32_t item_limit, edgefm_ranking& ranking) {
  auto& [parameters_hash, filters_hash] = ranking.private_request_hashes;
  const uint32_t parameters = hash_parameters(job, ranking);
  const bool starts_scan = ranking.position == 0 || ranking.done != 0;
  if (starts_scan) {
    const uint32_t filters = hash_filters(catalogue, ranking);
    if (ranking.position != 0 && parameters == parameters_hash && filters == filters_hash) {
      return EDGEFM_OK;
    }
    reset_scan(ranking);
    ranking.model = job.model.header().checksum();
    parameters_hash = parameters;
    filters_hash = filters;
  }
  if (ranking.model != job.model.header().checksum()) return EDGEFM_ERROR_OTHER_MODEL;
  if (parameters == parameters_hash) {
    const edgefm_status status = advance_scan(job, catalogue, item_limit, ranking);
    if (starts_scan || ranking.done == 0 || hash_filters(catalogue, ranking) == filters_hash) {
      return status;
    }
  }
  reset_scan(ranking);
  return EDGEFM_ERROR_BAD_STATE;
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

size_t edgefm_rank_scratch_size(const edgefm_model* model) {
  return edgefm_batch_scratch_size(model);
}

void edgefm_set_shortlist(edgefm_ranking* ranking, const uint32_t* indices, uint32_t count) {
  static constexpr uint32_t kEmptyList = 0;  // never read; NULL would mean all items
  if (ranking == nullptr) return;
  ranking->candidates = count != 0 ? indices : &kEmptyList;
  ranking->candidate_count = count;
  reset_scan(*ranking);
}

edgefm_status edgefm_rank_slice(const edgefm_model* model, const void* context, size_t context_size,
                                void* scratch, size_t scratch_size, uint32_t item_limit,
                                edgefm_ranking* ranking) {
  const edgefm::format::Catalogue* catalogue = nullptr;
  edgefm_status status = open_catalogue(model, catalogue);
  if (status == EDGEFM_OK && ranking == nullptr) status = EDGEFM_ERROR_NULL_ARGUMENT;
  if (status == EDGEFM_OK && item_limit == 0) status = EDGEFM_ERROR_INVALID_ARGUMENT;
  if (status == EDGEFM_OK) {
    RankJob job{get_state(model), {}, scratch, false};
    status = open_scan(context, context_size, scratch_size, *catalogue, *ranking, job);
    if (status == EDGEFM_OK) return scan_slice(job, *catalogue, item_limit, *ranking);
  }
  // Finished results belong to an earlier request.
  if (ranking != nullptr && ranking->done != 0) reset_scan(*ranking);
  return status;
}

edgefm_status edgefm_rank(const edgefm_model* model, const void* context, size_t context_size,
                          void* scratch, size_t scratch_size, edgefm_ranking* ranking) {
  if (ranking != nullptr) reset_request(*ranking);
  const edgefm::format::Catalogue* catalogue = nullptr;
  if (const edgefm_status status = open_catalogue(model, catalogue)) return status;
  if (ranking == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  RankJob job{get_state(model), {}, scratch, false};
  const edgefm_status status =
      open_scan(context, context_size, scratch_size, *catalogue, *ranking, job);
  return status == EDGEFM_OK ? advance_scan(job, *catalogue, UINT32_MAX, *ranking) : status;
}
