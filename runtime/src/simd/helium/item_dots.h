// ItemDots on Helium. simd/portable/item_dots.h specifies it.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

class ItemDots {
 public:
  static constexpr uint32_t kVectorsPerPass = 2;

  EDGEFM_INLINE void initialize(int32_t offset) {
    sums_[0] = sums_[1] = vdupq_n_u32(static_cast<uint32_t>(offset));
  }
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const {
    const auto half = [&](uint32_t i) { return vcvtq_f32_s32(vreinterpretq_s32_u32(sums_[i])); };
    return {{half(0), half(1)}};
  }

  // Bytes are not masked: each multiplier cancels the higher bytes' contribution to the previous
  // step.
  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    static_assert(kCount == 1);
    EDGEFM_UNROLL
    for (uint32_t half = 0; half < 2; ++half) {
      uint32x4_t words = vldrwq_u32(reinterpret_cast<const uint32_t*>(items) + 4 * half);
      EDGEFM_UNROLL
      for (const int32_t step : quad->steps) {
        sums_[half] = vmlaq_n_u32(sums_[half], words, static_cast<uint32_t>(step));
        words = vshrq_n_u32(words, 8);
      }
    }
  }

 private:
  uint32x4_t sums_[2];
};

}  // namespace edgefm::runtime::EDGEFM_ISA
