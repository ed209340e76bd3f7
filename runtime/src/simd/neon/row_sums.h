// RowSums on NEON.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

using HalfSums = int16x8_t;

constexpr uint32_t kSumLanes = 16;
constexpr uint32_t kMaxSumVectors = 4;

// Returns kSumLanes factors as bytes.
template <format::Precision kPrecision>
EDGEFM_INLINE int8x16_t widen_factors(const uint8_t* from) {
  if constexpr (kPrecision == format::Precision::Int8) {
    return load_bytes(from);
  } else {
    const int8x16_t pairs = load_bytes(from);
    return vshrq_n_s8(vzipq_s8(vshlq_n_s8(pairs, 4), pairs).val[0], 4);
  }
}

template <format::Precision kPrecision, uint32_t kRegisters>
EDGEFM_INLINE void add_scaled_factors(HalfSums (&sums)[kRegisters], const uint8_t* factors,
                                      const uint8_t* row) {
  const int8x16_t multiplier =
      vdupq_n_s8(static_cast<int8_t>(format::load_fixed_point_header(row)));
  EDGEFM_UNROLL
  for (size_t i = 0; i < kRegisters; i += 2) {
    const int8x16_t bytes = widen_factors<kPrecision>(
        factors + i * format::count_factor_bytes(kPrecision, kSumLanes / 2));
    sums[i] = vmlal_s8(sums[i], vget_low_s8(bytes), vget_low_s8(multiplier));
    sums[i + 1] = add_high_products(sums[i + 1], bytes, multiplier);
  }
}

// Four squares fit an unsigned lane, because no sum is -2^15.
EDGEFM_INLINE Floats square_halves(const HalfSums* sums) {
  const HalfSums first = sums[0];
  const HalfSums second = sums[1];
  Ints squares =
      add_high_products(vmull_s16(vget_low_s16(first), vget_low_s16(first)), first, first);
  squares = vmlal_s16(squares, vget_low_s16(second), vget_low_s16(second));
  return vcvtq_f32_u32(vreinterpretq_u32_s32(add_high_products(squares, second, second)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/packed_row_sums.h"
