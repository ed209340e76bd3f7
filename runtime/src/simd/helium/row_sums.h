// RowSums on Helium. simd/portable/row_sums.h specifies it.
#pragma once

#include "simd/common/wide_integers.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr uint32_t kSumLanes = 16;
constexpr uint32_t kMaxSumVectors = 1;

template <format::Precision kPrecision, uint32_t kVectors>
class RowSums {
  static_assert(kVectors == 1);

 public:
  EDGEFM_INLINE void add(const uint8_t* factors, const uint8_t* row) {
    int16x8_t halves[2];
    if constexpr (kBytes) {
      // In assembly, so that both loads share one address register.
      __asm__("vldrb.s16 %q0, [%2]\n\tvldrb.s16 %q1, [%2, #8]"
              : "=w"(halves[0]), "=w"(halves[1])
              : "l"(factors), "m"(*reinterpret_cast<const uint8_t (*)[kSumLanes]>(factors)));
    } else {
      const int16x8_t pairs = vldrbq_s16(reinterpret_cast<const int8_t*>(factors));
      halves[0] = vshrq_n_s16(vshlq_n_s16(pairs, 12), 12);
      halves[1] = vshrq_n_s16(pairs, 4);
    }
    // The instruction reads the header's low half, which the intrinsic would first extract.
    __asm__("vmla.s16 %q0, %q2, %4\n\tvmla.s16 %q1, %q3, %4"
            : "+&w"(sums_[0]), "+w"(sums_[1])
            : "w"(halves[0]), "w"(halves[1]), "r"(format::load_fixed_point_header(row)));
  }

  EDGEFM_INLINE float sum_squares(uint32_t width) {
    clear_past(width);
    return convert_to_float(static_cast<uint64_t>(
        vmlaldavaq_s16(vmlaldavq_s16(sums_[0], sums_[0]), sums_[1], sums_[1])));
  }

  EDGEFM_INLINE void add_to(int32_t* totals, uint32_t width) {
    clear_past(width);
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      const int32x4_t sums = i % 2 == 0 ? vmovlbq_s16(sums_[i / 2]) : vmovltq_s16(sums_[i / 2]);
      vstrwq_s32(totals + 4 * i, vaddq_s32(vldrwq_s32(totals + 4 * i), sums));
    }
  }

 private:
  static constexpr bool kBytes = kPrecision == format::Precision::Int8;

  EDGEFM_INLINE void clear_past(uint32_t width) {
    if (__builtin_expect(width >= kSumLanes, 1)) return;
    const uint32_t counts[2] = {kBytes ? width : (width + 1) / 2,
                                kBytes ? (width > 8 ? width - 8 : 0) : width / 2};
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < 2; ++i)
      sums_[i] = vpselq_s16(sums_[i], int16x8_t{}, vctp16q(counts[i]));
  }

  int16x8_t sums_[2] = {};
};

}  // namespace edgefm::runtime::EDGEFM_ISA
