// ItemDots on the DSP extension. simd/portable/item_dots.h specifies it.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

class ItemDots {
 public:
  static constexpr uint32_t kVectorsPerPass = 2;

  EDGEFM_INLINE void initialize(int32_t offset) {
    EDGEFM_UNROLL
    for (int32_t& sum : sums_) sum = offset;
  }
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const {
    const int32_t sums[kLanes] = {sums_[0], sums_[1], sums_[2], sums_[3]};
    return widen_int32(sums);
  }

  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    static_assert(kCount == 1);
    const auto even = load<uint32_t, 4>(quad->even);
    const auto odd = load<uint32_t, 4>(quad->odd);
    EDGEFM_UNROLL
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      int32_t sum = sums_[lane];  // as an operand, the member would stay in memory
      uint32_t bytes = 0;
      uint32_t halves = 0;
      // In assembly, because the compiler would load ahead and spill the sums.
      __asm__(
          "ldr %1, %3\n\t"
          "uxtb16 %2, %1\n\tsmlad %0, %2, %4, %0\n\t"
          "uxtb16 %1, %1, ror #8\n\tsmlad %0, %1, %5, %0"
          : "+r"(sum), "=&r"(bytes), "=&r"(halves)
          : "m"(reinterpret_cast<const uint32_t*>(items)[lane]), "r"(even), "r"(odd));
      sums_[lane] = sum;
    }
  }

 private:
  int32_t sums_[kLanes];
};

}  // namespace edgefm::runtime::EDGEFM_ISA
