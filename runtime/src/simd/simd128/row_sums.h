// RowSums on SIMD128.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

using HalfSums = UintVector;

constexpr uint32_t kSumLanes = 8;
constexpr uint32_t kMaxSumVectors = 4;

template <format::Precision kPrecision, uint32_t kRegisters>
EDGEFM_INLINE void add_scaled_factors(HalfSums (&sums)[kRegisters], const uint8_t* factors,
                                      const uint8_t* row) {
  const Ints multiplier = wasm_i16x8_splat(format::load_row_multiplier(row));
  EDGEFM_UNROLL
  for (size_t i = 0; i < kRegisters; ++i) {
    const uint8_t* const from = factors + i * format::count_factor_bytes(kPrecision, kSumLanes);
    const Ints halves = kPrecision == format::Precision::Int8 ? wasm_i16x8_load8x8(from)
                                                              : widen_eight_nibbles(from);
    sums[i] = bit_cast<UintVector>(
        wasm_i16x8_add(bit_cast<Ints>(sums[i]), wasm_i16x8_mul(halves, multiplier)));
  }
}

EDGEFM_INLINE Floats square_halves(const HalfSums* sums) {
  return to_floats(wasm_i32x4_dot_i16x8(bit_cast<Ints>(*sums), bit_cast<Ints>(*sums)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/packed_row_sums.h"
