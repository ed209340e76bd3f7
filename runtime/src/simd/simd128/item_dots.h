// ItemDots on SIMD128. simd/portable/item_dots.h specifies it.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

class ItemDots {
 public:
  static constexpr uint32_t kVectorsPerPass = 4;

  EDGEFM_INLINE void initialize(int32_t offset) { sums_ = wasm_i32x4_splat(offset); }
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const { return to_floats(sums_); }

  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    EDGEFM_UNROLL
    for (size_t q = 0; q < kCount; ++q) {
      const Ints bytes = wasm_v128_load(items + q * kItemQuadBytes);
      const Ints even = wasm_i32x4_dot_i16x8(bytes & wasm_i16x8_const_splat(0xFF),
                                             wasm_v128_load32_splat(quad[q].even));
      const Ints odd =
          wasm_i32x4_dot_i16x8(wasm_u16x8_shr(bytes, 8), wasm_v128_load32_splat(quad[q].odd));
      sums_ = wasm_i32x4_add(sums_, wasm_i32x4_add(even, odd));
    }
  }

 private:
  Ints sums_;
};

}  // namespace edgefm::runtime::EDGEFM_ISA
