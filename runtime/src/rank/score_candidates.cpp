// Scoring candidates that are in no catalogue, against a prepared context.
#include <algorithm>

#include "encode/omitted_fields.h"
#include "rank/rank_job.h"

namespace edgefm::runtime {
namespace {

// Detects a required field that the context and a candidate both omit.
class OmissionCheck {
 public:
  explicit OmissionCheck(const RankJob& job) : job_(job) {}

  bool has_omitted_field(const edgefm_row& row) {
    if (job_.context.header->has_omitted_fields == 0 || get_tag(row) != RowTag::kPartial) {
      return false;
    }
    // Candidates usually have the same fields, so one that matches the last complete row needs no
    // check.
    if (complete_ != nullptr && complete_->count == row.count &&
        std::equal(row.fields, row.fields + row.count, complete_->fields)) {
      return false;
    }
    complete_ = &row;
    return !visit_required_fields(*job_.model.root, row.fields, row.count, [&](uint32_t field) {
      return context_has_field(job_.model, job_.context, field);
    });
  }

 private:
  const RankJob& job_;
  const edgefm_row* complete_ = nullptr;
};

// The kernel takes untagged rows, and the caller's array is const, so it gets blocks of copies.
__attribute__((noinline)) edgefm_status score_tagged_rows(const RankJob& job,
                                                          const edgefm_row* rows, size_t row_count,
                                                          float* scores) {
  constexpr size_t kBlockSize = 16;
  OmissionCheck check(job);
  for (size_t first = 0; first < row_count; first += kBlockSize) {
    const size_t size = std::min(kBlockSize, row_count - first);
    edgefm_row block[kBlockSize];
    for (size_t i = 0; i < size; ++i) {
      if (check.has_omitted_field(rows[first + i])) return EDGEFM_ERROR_MISSING_VALUE;
      block[i] = replace_tag(rows[first + i], RowTag::kNone);
    }
    const edgefm_status status =
        get_ranking_kernels(job.model).score_candidates(job, block, size, scores + first);
    if (status != EDGEFM_OK) return status;
  }
  return EDGEFM_OK;
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_status edgefm_score_candidates(const edgefm_model* model, const void* context,
                                      size_t context_size, const edgefm_row* rows, size_t row_count,
                                      void* scratch, size_t scratch_size, float* scores) {
  if (const edgefm_status status = check_open(model)) return status;
  if (row_count != 0 && (rows == nullptr || scores == nullptr)) return EDGEFM_ERROR_NULL_ARGUMENT;
  RankJob job{get_state(model), {}, scratch, false};
  if (const edgefm_status status = open_job(context, context_size, scratch_size, job)) {
    return status;
  }
  bool has_tags = false;
  for (size_t i = 0; i < row_count; ++i) {
    if (const edgefm_status status = check_partial_row(job.model, rows[i])) return status;
    if (shares_field_with_context(job, rows[i])) return EDGEFM_ERROR_INVALID_ARGUMENT;
    has_tags |= get_tag(rows[i]) != RowTag::kNone;
  }
  if (has_tags) return score_tagged_rows(job, rows, row_count, scores);
  return get_ranking_kernels(job.model).score_candidates(job, rows, row_count, scores);
}
