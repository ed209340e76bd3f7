// Wraps a fast-path kernel into a batch kernel, which vectorizes the horizontal sums and the link
// across rows. Only back ends that specialize have one.
#pragma once

#include <algorithm>

#include "kernels/common/fast_path.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Calls the row kernel out of line, for kernels too large to inline again in the batch loop.
EDGEFM_INLINE bool call_fast_row_kernel(const ModelState& model, const edgefm_row& row,
                                        Floats& lanes) {
  return model.kernels.score_row_fast(model, row, nullptr, Output::kLanes,
                                      reinterpret_cast<float*>(&lanes)) == EDGEFM_OK;
}

// The vector form of look_up_logistic. `x` must be finite.
EDGEFM_INLINE bool look_up_logistic_vector(const Floats& x, Floats& y) {
  constexpr float kMaxMagnitude = LogisticTable::kCenterSegment / kSegmentDensity;
  if (EDGEFM_UNLIKELY(reduce_max(max(x, sub(splat(0), x))) > kMaxMagnitude)) return false;
  const Floats rounded = mul_add(x, splat(kSegmentDensity), splat(kSegmentRoundingBias));
  const UintVector offsets = (to_bits(rounded) - kFirstSegmentBits) << 4U;
  alignas(sizeof(Floats)) uint32_t lane_offsets[kLanes];
  __builtin_memcpy(lane_offsets, &offsets, sizeof(offsets));
  const uint8_t* segments[kLanes];
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; ++i)
    segments[i] = reinterpret_cast<const uint8_t*>(kLogisticTable.segments) + lane_offsets[i];
  Floats quads[4];
  EDGEFM_UNROLL
  for (size_t i = 0; i < 4; ++i) quads[i] = gather_f32(segments + i * kLanes / 4, 0);
  const Floats low[2] = {select_even_groups<2>(quads[0], quads[1]),
                         select_even_groups<2>(quads[2], quads[3])};
  const Floats high[2] = {select_odd_groups<2>(quads[0], quads[1]),
                          select_odd_groups<2>(quads[2], quads[3])};
  const Floats powers[4] = {
      select_even_groups<1>(low[0], low[1]), select_odd_groups<1>(low[0], low[1]),
      select_even_groups<1>(high[0], high[1]), select_odd_groups<1>(high[0], high[1])};
  y = evaluate_logistic_segment(powers, x, rounded);
  return true;
}

// The kernel outputs of up to kRows rows, before the horizontal sum and the link.
struct FastBatchGroup {
  static constexpr size_t kRows = 16;

  alignas(sizeof(Floats)) float lanes[kRows][kLanes];
  alignas(sizeof(Floats)) float raw[kRows] = {};  // of the rows that took the fallback

  __attribute__((noinline)) edgefm_status finalize_scores(const ModelState& model,
                                                          const edgefm_row* rows, size_t count,
                                                          Output output, float* scores) {
    for (size_t i = count; i % kLanes != 0; ++i) store_floats(lanes[i], splat(0));
    for (size_t first = 0; first < count; first += kLanes) {
      const size_t size = std::min<size_t>(count - first, kLanes);
      Floats results = add(sum_each_vector(lanes[first]), load_floats(raw + first));
      const bool is_vectorized =
          is_finite(sum(results)) && (output == Output::kRaw || try_predict_vector(model, results));
      if (__builtin_expect(is_vectorized && size == kLanes, 1)) {
        store_floats(scores + first, results);
        continue;
      }
      store_floats(raw + first, results);
      for (size_t i = first; i < first + size; ++i) {
        scores[i] = raw[i];
        if (is_vectorized) continue;
        if (const edgefm_status status =
                finalize_score_generic(model, rows[i], raw[i], output, &scores[i]))
          return status;
      }
    }
    return EDGEFM_OK;
  }

 private:
  // The vector form of predict. Returns false, with `x` unchanged, if the scalar form is required.
  static EDGEFM_INLINE bool try_predict_vector(const ModelState& model, Floats& x) {
    if (model.link == format::Link::Probit) return false;
    if (model.link == format::Link::Logistic && !look_up_logistic_vector(x, x)) return false;
    x = min(max(x, splat(model.clamp_low)), splat(model.clamp_high));
    return true;
  }
};

template <FastKernel kKernel>
edgefm_status score_batch_fast(const ModelState& model, const edgefm_row* rows, size_t count,
                               void* scratch, Output output, float* scores) {
  const bool prefetches = should_prefetch(model);
  while (count != 0) {
    const size_t size = std::min(count, FastBatchGroup::kRows);
    FastBatchGroup group;
    for (size_t i = 0; i < size; ++i) {
      if (EDGEFM_UNLIKELY(prefetches)) prefetch_later_row(model, rows, i, count);
      Floats lanes;
      if (EDGEFM_UNLIKELY(!kKernel(model, rows[i], lanes))) {
        lanes = splat(0);
        if (const edgefm_status status =
                score_row_fallback(model, rows[i], scratch, Output::kRaw, &group.raw[i]))
          return status;
      }
      store_floats(group.lanes[i], lanes);
    }
    if (const edgefm_status status = group.finalize_scores(model, rows, size, output, scores))
      return status;
    rows += size;
    scores += size;
    count -= size;
  }
  return EDGEFM_OK;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
