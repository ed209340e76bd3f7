// Wraps a fast-path kernel, which accepts only one-hot rows of known ids, into a row kernel.
//
// A small model scores a row in about 100 instructions that end in a long dependency chain, so the
// checks, horizontal sum and link cost as much as the model. A fast-path kernel therefore does its
// own minimal checks.
#pragma once

#include "kernels/common/drivers.h"

#ifdef EDGEFM_SPECIALIZE
#include "kernels/common/lane_sums.h"
#endif

namespace edgefm::runtime::EDGEFM_ISA {

// Values whose sum is a raw score. A back end that specializes defers the horizontal sum.
#ifdef EDGEFM_SPECIALIZE
using ScoreLanes = Floats;
constexpr uint32_t kScoreLanes = kLanes;
EDGEFM_INLINE float sum_score_lanes(const Floats& lanes) { return sum_by_halves(lanes); }
#else
using ScoreLanes = float;
constexpr uint32_t kScoreLanes = 1;
EDGEFM_INLINE float sum_score_lanes(float lanes) { return lanes; }
#endif

// Sets `lanes`, or returns false if `row` does not qualify. `row` has not passed check_row.
using FastKernel = bool (*)(const ModelState& model, const edgefm_row& row, ScoreLanes& lanes);

inline __attribute__((noinline)) edgefm_status score_row_fallback(const ModelState& model,
                                                                  const edgefm_row& row,
                                                                  void* scratch, Output output,
                                                                  float* score) {
  if constexpr (!kSpecialize) return score_without_fast_path(model, row, scratch, output, score);
  if (output == Output::kLanes) return EDGEFM_ERROR_INVALID_ARGUMENT;
  return check_and_score(model, row, scratch, output, score);
}

// If `kShort` is false, Output::kLanes writes the kernel's unreduced vector to `score`. If it is
// true, the model needs no scratch.
template <FastKernel kKernel, bool kShort>
__attribute__((noinline)) edgefm_status score_row_fast(const ModelState& model,
                                                       const edgefm_row& row, void* scratch,
                                                       Output output, float* score) {
  ScoreLanes lanes;
  if (EDGEFM_UNLIKELY(!kKernel(model, row, lanes)))
    return score_row_fallback(model, row, kShort ? nullptr : scratch, output, score);
  if (!kShort && EDGEFM_UNLIKELY(output == Output::kLanes)) {
    format::store(score, lanes);
    return EDGEFM_OK;
  }
  return finalize_score(model, row, sum_score_lanes(lanes), output, score);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
