// Accumulators for the FM pair term, computed as the sum over i of dot(v_i, v_0 + ... + v_(i-1)).
// Unlike (sum v)^2 - sum v^2, this form has no catastrophic cancellation.
#pragma once

#include <array>

#include "kernels/common/stored_values.h"
#include "kernels/fm/table_row_loop.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Recomputing the linear term in each pass is cheaper than a branch, except with soft floats.
#ifdef EDGEFM_SOFT_FLOAT
constexpr bool kSoftFloats = true;
#else
constexpr bool kSoftFloats = false;
#endif

// The sums of one pass over a row's entries, which covers kVectors vectors of factors.
template <uint32_t kVectors>
class FmSums {
 public:
  EDGEFM_INLINE FmSums() {
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) sums_[v] = pairs_[v] = splat(0);
  }

  // If `folded`, the stored linear weight is `w - 0.5 * norm(v)^2`; adds that term back, scaled by
  // `value`.
  template <Precision kPrecision>
  EDGEFM_INLINE void add_entry(const uint8_t* row, uint32_t first, float scale, float value,
                               bool folded) {
    // With wide vectors, a broadcast from memory is free, and one from a register costs a shuffle.
    constexpr bool kScalesFirst = kSpecialize && kLanes >= 8 && kPrecision != Precision::F32;
    const Floats weight = splat(kScalesFirst ? value : scale * value);
    const Floats norm_correction = splat(!folded ? 0 : kScalesFirst ? 0.5F : 0.5F * scale);
    const uint8_t* factors = offset_factors<kPrecision>(row, first);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      Floats stored = load_stored<kPrecision>(factors, v * kLanes);
      if constexpr (kScalesFirst) stored = mul(stored, splat(scale));
      const Floats term = mul(stored, weight);
      const Floats multiplier =
          kPrecision == Precision::F32 ? sums_[v] : mul_add(stored, norm_correction, sums_[v]);
      pairs_[v] = mul_add(term, multiplier, pairs_[v]);
      sums_[v] = add(sums_[v], term);
    }
  }

  // Adds an entry of value 1. Rows other than f32 must be folded, and update only `sums_`.
  template <Precision kPrecision>
  EDGEFM_INLINE void add_one_hot_entry(const uint8_t* row, uint32_t first) {
    const uint8_t* factors = offset_factors<kPrecision>(row, first);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      const Floats stored = load_stored<kPrecision>(factors, v * kLanes);
      if constexpr (kPrecision == Precision::F32) {
        add_term(v, stored);
      } else {
        sums_[v] = mul_add(stored, splat(format::load_row_scale(kPrecision, row)), sums_[v]);
      }
    }
  }

  // Updates only `sums_`.
  template <Precision kPrecision>
  EDGEFM_INLINE void add_scaled(const uint8_t* row, uint32_t first, float scale) {
    const uint8_t* factors = offset_factors<kPrecision>(row, first);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v)
      sums_[v] = mul_add(load_stored<kPrecision>(factors, v * kLanes), splat(scale), sums_[v]);
  }

  EDGEFM_INLINE void add_term(uint32_t v, const Floats& term) {
    pairs_[v] = mul_add(term, sums_[v], pairs_[v]);
    sums_[v] = add(sums_[v], term);
  }

  EDGEFM_INLINE void store(uint32_t v, float* to) const { store_floats(to, sums_[v]); }

  // For a pass that starts `width` factors before the end of a row: the pair term or, with
  // kFromSums, the squared norm of the sum.
  template <bool kFromSums>
  EDGEFM_INLINE ScoreLanes sum_pairs(uint32_t width) const {
    const bool is_partial = EDGEFM_UNLIKELY(width < kVectors * kLanes);
#ifndef EDGEFM_SPECIALIZE
    // Masking is expensive on Cortex-M.
    if (is_partial) return sum_pairs_scalar<kFromSums>(width);
#endif
    Floats total = splat(0);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      Floats lanes = kFromSums ? sums_[v] : pairs_[v];
      if (is_partial && width < (v + 1) * kLanes)
        lanes = keep_first_lanes(lanes, count_valid_lanes(width, v * kLanes));
      if constexpr (kFromSums) {
        total = v == 0 ? mul(lanes, lanes) : mul_add(lanes, lanes, total);
      } else {
        total = v == 0 ? lanes : add(total, lanes);
      }
    }
#ifdef EDGEFM_SPECIALIZE
    return total;
#else
    return sum(total);
#endif
  }

  // Merges `other`, which was accumulated by add_one_hot_entry.
  template <Precision kPrecision>
  EDGEFM_INLINE void merge(const FmSums& other) {
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      if constexpr (kPrecision == Precision::F32)
        pairs_[v] = mul_add(sums_[v], other.sums_[v], add(pairs_[v], other.pairs_[v]));
      sums_[v] = add(sums_[v], other.sums_[v]);
    }
  }

 private:
  template <bool kFromSums>
  EDGEFM_INLINE float sum_pairs_scalar(uint32_t width) const {
    std::array<float, kVectors * kLanes> lanes;
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v)
      store_floats(lanes.data() + v * kLanes, kFromSums ? sums_[v] : pairs_[v]);
    float total = 0;
    for (uint32_t i = 0; i < width; ++i) total += kFromSums ? lanes[i] * lanes[i] : lanes[i];
    return total;
  }

  std::array<Floats, kVectors> sums_;
  std::array<Floats, kVectors> pairs_;
};

}  // namespace edgefm::runtime::EDGEFM_ISA
