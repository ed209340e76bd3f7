// Comparing a vector of scores with a threshold.
#pragma once

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {

// A bit for each lane that is at least `bound`.
EDGEFM_INLINE uint32_t compare_at_least_mask(const Floats& x, float bound) {
#if defined(EDGEFM_X86_512)
  return _mm512_cmp_ps_mask(x, _mm512_set1_ps(bound), _CMP_GE_OQ);
#elif defined(EDGEFM_X86)
  return static_cast<uint32_t>(EDGEFM_X86(movemask_ps)(reinterpret_cast<Floats>(x >= bound)));
#elif defined(EDGEFM_SPECIALIZE) && defined(__wasm_simd128__)
  return wasm_i32x4_bitmask(x >= bound);
#elif defined(EDGEFM_TARGET_HELIUM)
  // A predicate has four equal bits for each lane. The product moves one of each to the top.
  const auto compare_half = [&](uint32_t half) EDGEFM_INLINE_LAMBDA {
    return (vcmpgeq_n_f32(x[half], bound) & 0x1111U) * 0x12480000U >> 28U;
  };
  return compare_half(0) | compare_half(1) << 4U;
#else
  if (__builtin_expect(reduce_max(x) < bound, 1)) return 0;
  float lanes[kLanes];
  store_floats(lanes, x);
  uint32_t mask = 0;
  EDGEFM_UNROLL
  for (uint32_t lane = 0; lane < kLanes; ++lane)
    mask |= static_cast<uint32_t>(lanes[lane] >= bound) << lane;
  return mask;
#endif
}

// Whether every lane is below `bound`. The result is unspecified if a lane is NaN.
EDGEFM_INLINE bool are_all_below(const Floats& x, float bound) {
#if defined(EDGEFM_X86) || (defined(EDGEFM_SPECIALIZE) && defined(__wasm_simd128__))
  return compare_at_least_mask(x, bound) == 0;
#else
  return reduce_max(x) < bound;
#endif
}

}  // namespace edgefm::runtime::EDGEFM_ISA
