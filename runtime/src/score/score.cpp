#include "base/target.h"
#ifdef EDGEFM_MICROCONTROLLER_GCC
// More would spend up to 900 bytes of flash on copies of count_unknown's loops.
#pragma GCC optimize("O2")
#endif

#include "edgefm/score.h"

#include "model/entries.h"
#include "model/model_state.h"

namespace edgefm::runtime {
namespace {

uint32_t count_unknown(const ModelState& model, const edgefm_row& row) {
  uint32_t count = 0;
  if (model.global_ids) {
    const uint32_t size = model.fields->size();
    for (uint32_t i = 0; i < row.count; ++i) {
      const bool unknown_field = is_part_enabled(EDGEFM_PART_FFM) && model.is_ffm() &&
                                 get_entry_field(row, i) >= model.ffm_fields;
      count += row.ids[i] >= size || unknown_field ? 1 : 0;
    }
    return count;
  }
  for (uint32_t i = 0; i < row.count; ++i) {
    const uint32_t field = get_entry_field(row, i);
    count += field >= model.field_count || row.ids[i] >= model.fields[field].size() ? 1 : 0;
  }
  return count;
}

// Out of line, so that the fast path needs few registers.
__attribute__((noinline)) edgefm_status reject_arguments(const edgefm_model* model,
                                                         edgefm_status status) {
  const edgefm_status open_status = check_open(model);
  return open_status != EDGEFM_OK ? open_status : status;
}

EDGEFM_INLINE edgefm_status score_row(const edgefm_model* model, const edgefm_row* row,
                                      void* scratch, size_t scratch_size, Output output,
                                      float* score) {
  if (EDGEFM_UNLIKELY(model == nullptr || row == nullptr || score == nullptr))
    return reject_arguments(model, EDGEFM_ERROR_NULL_ARGUMENT);
  const ModelState& state = get_state(model);
  if (const edgefm_status status = check_scratch(scratch, scratch_size, state.scratch_size))
    return reject_arguments(model, status);
  if (EDGEFM_UNLIKELY(state.kernels.score_row_fast == nullptr))
    return score_without_fast_path(state, *row, scratch, output, score);
  return state.kernels.score_row_fast(state, *row, scratch, output, score);
}

edgefm_status score_batch(const edgefm_model* model, const edgefm_row* rows, size_t count,
                          void* scratch, size_t scratch_size, Output output, float* scores) {
  if (const edgefm_status status = check_open(model)) return status;
  if (count != 0 && (rows == nullptr || scores == nullptr)) return EDGEFM_ERROR_NULL_ARGUMENT;
  const ModelState& state = get_state(model);
  if (const edgefm_status status = check_scratch(scratch, scratch_size, state.batch_scratch_size)) {
    return status;
  }
  if (state.kernels.score_batch != nullptr && !state.refuse_unknown) {
    return state.kernels.score_batch(state, rows, count, scratch, output, scores);
  }
  const auto score_one = output == Output::kRaw ? edgefm_score_raw : edgefm_score;
  for (size_t i = 0; i < count; ++i) {
    if (const edgefm_status status =
            score_one(model, &rows[i], scratch, scratch_size, &scores[i])) {
      return status;
    }
  }
  return EDGEFM_OK;
}

}  // namespace

__attribute__((noinline)) edgefm_status score_without_fast_path(const ModelState& model,
                                                                const edgefm_row& row,
                                                                void* scratch, Output output,
                                                                float* score) {
  if (EDGEFM_UNLIKELY(model.kernels.score_row == nullptr)) return EDGEFM_ERROR_NOT_OPEN;
  return check_and_score(model, row, scratch, output, score);
}

// Out of line, so that the common case needs no stack frame.
__attribute__((noinline, cold)) edgefm_status score_if_known(const ModelState& model,
                                                             const edgefm_row& row, void* scratch,
                                                             Output output, float* score) {
  if (count_unknown(model, row) != 0) return EDGEFM_ERROR_UNKNOWN_ID;
  return model.kernels.score_row(model, row, scratch, output, score);
}

edgefm_status diagnose_row(const edgefm_row& row) {
  for (uint32_t i = 0; i < row.count; ++i) {
    if (!is_finite(get_entry_value(row, i))) return EDGEFM_ERROR_NOT_FINITE;
  }
  return EDGEFM_ERROR_OVERFLOW;
}

}  // namespace edgefm::runtime

using namespace edgefm::runtime;

size_t edgefm_scratch_size(const edgefm_model* model) {
  return check_open(model) == EDGEFM_OK ? get_state(model).scratch_size : 0;
}

size_t edgefm_batch_scratch_size(const edgefm_model* model) {
  return check_open(model) == EDGEFM_OK ? get_state(model).batch_scratch_size : 0;
}

edgefm_status edgefm_score(const edgefm_model* model, const edgefm_row* row, void* scratch,
                           size_t scratch_size, float* prediction) {
  return score_row(model, row, scratch, scratch_size, Output::kPrediction, prediction);
}

edgefm_status edgefm_score_raw(const edgefm_model* model, const edgefm_row* row, void* scratch,
                               size_t scratch_size, float* score) {
  return score_row(model, row, scratch, scratch_size, Output::kRaw, score);
}

edgefm_status edgefm_score_batch(const edgefm_model* model, const edgefm_row* rows,
                                 size_t row_count, void* scratch, size_t scratch_size,
                                 float* predictions) {
  return score_batch(model, rows, row_count, scratch, scratch_size, Output::kPrediction,
                     predictions);
}

edgefm_status edgefm_score_batch_raw(const edgefm_model* model, const edgefm_row* rows,
                                     size_t row_count, void* scratch, size_t scratch_size,
                                     float* scores) {
  return score_batch(model, rows, row_count, scratch, scratch_size, Output::kRaw, scores);
}

edgefm_status edgefm_predict_from_raw(const edgefm_model* model, float score, float* prediction) {
  if (const edgefm_status status = check_open(model)) return status;
  if (prediction == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (!is_finite(score)) return EDGEFM_ERROR_NOT_FINITE;
  *prediction = get_state(model).kernels.predict(get_state(model), score);
  return EDGEFM_OK;
}

edgefm_status edgefm_count_unknown(const edgefm_model* model, const edgefm_row* row,
                                   uint32_t* count) {
  if (const edgefm_status status = check_open(model)) return status;
  if (row == nullptr || count == nullptr || (row->ids == nullptr && row->count != 0)) {
    return EDGEFM_ERROR_NULL_ARGUMENT;
  }
  if (get_tag(*row) == RowTag::kFailed) return get_tag_status(*row);
  *count = count_unknown(get_state(model), *row);
  return EDGEFM_OK;
}

edgefm_status edgefm_refuse_unknown(edgefm_model* model, int refuse) {
  if (const edgefm_status status = check_open(model)) return status;
  get_state(model).refuse_unknown = refuse != 0;
  return EDGEFM_OK;
}
