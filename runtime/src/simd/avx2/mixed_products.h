// Multiplies 16 factors of a mixed-width row by its multiplier, without expanding them to bytes.
#pragma once

#include "mixed_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

#define EDGEFM_HAS_MIXED_PRODUCTS

// For one width code. Each factor goes to the high byte of a 16-bit lane.
struct alignas(32) ProductConstants {
  uint16_t sources[kSumLanes];
  uint16_t shift_gains[kSumLanes];
  uint16_t masks[kSumLanes];
  uint16_t implied_bits[kSumLanes];
};

consteval ProductConstants make_product_constants(uint32_t code) {
  constexpr uint32_t kZeroByte = 0x80;
  ProductConstants constants{};
  for (uint32_t i = 0; i < kSumLanes; ++i) {
    const auto [byte_offset, shift] = format::locate_factor_pair(code, i / 2);
    constants.sources[i] = static_cast<uint16_t>((byte_offset + i % 2) << 8U | kZeroByte);
    constants.shift_gains[i] = static_cast<uint16_t>(1U << shift);
    constants.masks[i] = static_cast<uint16_t>(format::get_stored_mask(code) << 8U);
    constants.implied_bits[i] = static_cast<uint16_t>(format::get_implied_bit(code) << 8U);
  }
  return constants;
}

constexpr ProductConstants kProductConstants[] = {
    make_product_constants(format::kZeroBits), make_product_constants(format::kTwoBits),
    make_product_constants(format::kFourBits), make_product_constants(format::kEightBits)};

// `factors` lie in the row that starts at `header`.
EDGEFM_INLINE HalfSums multiply_mixed_factors(const uint8_t* header, const uint8_t* factors,
                                              uint32_t code) {
  const ProductConstants& constants = kProductConstants[code];
  const Ints bytes = _mm256_shuffle_epi8(repeat_16_bytes(factors), load<Ints>(constants.sources));
  const Ints high_factors =
      (_mm256_mullo_epi16(bytes, load<Ints>(constants.shift_gains)) & load<Ints>(constants.masks)) |
      load<Ints>(constants.implied_bits);
  const Ints high_multiplier =
      _mm256_set1_epi8(load<char>(header)) & _mm256_set1_epi16(format::kMaxMixedMultiplier << 8);
  return reinterpret_cast<HalfSums>(_mm256_mulhi_epi16(high_factors, high_multiplier));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
