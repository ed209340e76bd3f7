// RowSums at any x86 vector width.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

using HalfSums = uint16_t __attribute__((vector_size(sizeof(Ints))));

constexpr uint32_t kSumLanes = 2 * kLanes;
constexpr uint32_t kMaxSumVectors = 4;

// Returns kSumLanes factors as 16-bit integers.
template <format::Precision kPrecision>
EDGEFM_INLINE Ints widen_factors(const uint8_t* from) {
  if constexpr (kPrecision == format::Precision::Int8) {
    return EDGEFM_X86(cvtepi8_epi16)(load_half_vector(from));
  } else {
    const auto pairs =
        reinterpret_cast<UintVector>(EDGEFM_X86(cvtepu8_epi32)(load_quarter_vector(from)));
    return EDGEFM_X86(srai_epi16)(reinterpret_cast<Ints>(pairs << 12U | pairs << 24U), 12);
  }
}

template <format::Precision kPrecision, uint32_t kRegisters>
EDGEFM_INLINE void add_scaled_factors(HalfSums (&sums)[kRegisters], const uint8_t* factors,
                                      const uint8_t* row) {
  const auto multiplier = static_cast<uint16_t>(format::load_row_multiplier(row));
  EDGEFM_UNROLL
  for (size_t i = 0; i < kRegisters; ++i) {
    const auto halves = reinterpret_cast<HalfSums>(
        widen_factors<kPrecision>(factors + i * format::count_factor_bytes(kPrecision, kSumLanes)));
    sums[i] += halves * multiplier;
  }
}

EDGEFM_INLINE Floats square_halves(const HalfSums* sums) {
  const auto halves = reinterpret_cast<Ints>(*sums);
  return to_floats(EDGEFM_X86(madd_epi16)(halves, halves));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/packed_row_sums.h"
