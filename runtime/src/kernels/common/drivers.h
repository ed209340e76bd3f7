// Wraps a function that returns one row's raw score or terms into row and batch kernels.
#pragma once

#include "kernels/common/link.h"
#include "model/entries.h"

namespace edgefm::runtime::EDGEFM_ISA {

using RawScore = float (*)(const ModelState& model, const edgefm_row& row, void* scratch);

using TermsKernel = ScoreTerms (*)(const ModelState& model, const edgefm_row& row, void* scratch);

// Whether the model file exceeds 1 MiB, and so does not fit the per-core caches.
EDGEFM_INLINE bool should_prefetch(const ModelState& model) {
  return model.header().file_size() > 1U << 20U;
}

// Prefetches the table rows that the entries of `row` refer to.
inline __attribute__((noinline)) void prefetch_rows(const ModelState& model,
                                                    const edgefm_row& row) {
  // Prevents GCC from inferring that this function has no side effects and deleting its calls.
  __asm__ volatile("");
  if (row.ids == nullptr || !model.uniform) return;
  const auto fetch = [&](const format::Table& table, uint32_t id) EDGEFM_INLINE_LAMBDA {
    // An unknown id gives a wrong address, which a prefetch ignores.
    const uintptr_t first = reinterpret_cast<uintptr_t>(model.weights) + table.offset() +
                            uintptr_t{id} * table.stride() - 5;
    __builtin_prefetch(reinterpret_cast<const void*>(first));
    for (uint32_t byte = 64; byte < table.stride(); byte += 64)
      __builtin_prefetch(reinterpret_cast<const void*>(first + byte));
    __builtin_prefetch(reinterpret_cast<const void*>(first + table.stride()));
  };
  if (model.global_ids) {
    const format::Table table = model.fields->rows();
    for (uint32_t i = 0; i < row.count; ++i) fetch(table, row.ids[i]);
    return;
  }
  for (uint32_t i = 0; i < row.count; ++i) {
    if (const format::Field* field = find_field_descriptor(model, get_entry_field(row, i)))
      fetch(field->rows(), row.ids[i]);
  }
}

// Prefetches all table rows first, so that their cache misses overlap. A batch, which asks for
// Output::kLanes, has done that already.
template <RowKernel kKernel>
edgefm_status prefetch_and_score(const ModelState& model, const edgefm_row& row, void* scratch,
                                 Output output, float* score) {
  if (output != Output::kLanes) prefetch_rows(model, row);
  return kKernel(model, row, scratch, output, score);
}

template <RawScore kRawScore>
__attribute__((noinline)) edgefm_status score_row(const ModelState& model, const edgefm_row& row,
                                                  void* scratch, Output output, float* score) {
  return finalize_score(model, row, kRawScore(model, row, scratch), output, score);
}

template <TermsKernel kComputeTerms>
__attribute__((noinline)) edgefm_status score_row_from_terms(const ModelState& model,
                                                             const edgefm_row& row, void* scratch,
                                                             Output output, float* score) {
  return finalize_terms(model, row, kComputeTerms(model, row, scratch), output, score);
}

// Call before scoring row `i`. `prefetch_end` is the batch's row count, or 0 to disable
// prefetching.
EDGEFM_INLINE void prefetch_later_row(const ModelState& model, const edgefm_row* rows, size_t i,
                                      size_t prefetch_end) {
  constexpr size_t kRowsAhead = 2;
  if (EDGEFM_UNLIKELY(i + kRowsAhead < prefetch_end)) prefetch_rows(model, rows[i + kRowsAhead]);
}

inline edgefm_status score_batch(const ModelState& model, const edgefm_row* rows, size_t count,
                                 void* scratch, Output output, float* scores) {
  const size_t prefetch_end = should_prefetch(model) ? count : 0;
  for (size_t i = 0; i < count; ++i) {
    prefetch_later_row(model, rows, i, prefetch_end);
    if (const edgefm_status status = check_row(model, rows[i])) return status;
    if (const edgefm_status status =
            model.kernels.score_row(model, rows[i], scratch, output, &scores[i]))
      return status;
  }
  return EDGEFM_OK;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
