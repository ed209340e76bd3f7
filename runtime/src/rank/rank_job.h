// The checks that scanning a catalogue and scoring candidates share.
#pragma once

#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime {

inline edgefm_status open_job(const void* context, size_t context_size, size_t scratch_size,
                              RankJob& job) {
  if (const edgefm_status status = open_context(job.model, context, context_size, job.context)) {
    return status;
  }
  job.has_batch_scratch = scratch_size >= job.model.batch_scratch_size;
  return check_scratch(job.scratch, scratch_size, job.model.scratch_size);
}

inline bool shares_field_with_context(const RankJob& job, const edgefm_row& row) {
  bool shared = false;
  for (uint32_t i = 0; i < row.count; ++i) {
    shared |= context_has_field(job.model, job.context, get_entry_field(row, i));
  }
  return shared;
}

inline edgefm_status open_scan(const void* context, size_t context_size, size_t scratch_size,
                               const format::Catalogue& catalogue, const edgefm_ranking& ranking,
                               RankJob& job) {
  if (const edgefm_status status = open_job(context, context_size, scratch_size, job)) {
    return status;
  }
  const edgefm_row items{nullptr, nullptr, catalogue.fields()->data(), catalogue.fields()->size()};
  if (shares_field_with_context(job, items)) return EDGEFM_ERROR_INVALID_ARGUMENT;
  return check_ranking(ranking, catalogue.count());
}

}  // namespace edgefm::runtime
