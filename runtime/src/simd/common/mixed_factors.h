// Expands the factors of a mixed-width row to signed bytes. format::expand_factor_quad specifies
// the result. Vector code takes its constants from a table, so it has no branch on the row's width.
#pragma once

#include "mixed_rows.h"

#if defined(EDGEFM_TARGET_HELIUM) || \
    (defined(EDGEFM_SPECIALIZE) &&   \
     (defined(__x86_64__) || defined(__ARM_NEON) || defined(__wasm_simd128__)))
#define EDGEFM_EXPANDS_IN_VECTORS
#endif

namespace edgefm::runtime::EDGEFM_ISA {

// Of a buffer for expanded factors. More than 4 would make Cortex-M realign its stack.
constexpr size_t kExpansionAlignment = kSpecialize ? 16 : 4;

#ifdef EDGEFM_EXPANDS_IN_VECTORS

// For one width code, with a lane for each of 8 pairs of factors.
struct alignas(64) ExpansionConstants {
  uint16_t sources[8];
  uint16_t shift_gains[8];
  uint16_t masks[8];
  uint16_t implied_bits[8];
};

consteval ExpansionConstants make_expansion_constants(uint32_t code) {
  ExpansionConstants constants{};
  for (uint32_t pair = 0; pair < 8; ++pair) {
    const auto [byte_offset, shift] = format::locate_factor_pair(code, pair);
#ifdef EDGEFM_TARGET_HELIUM
    // Counted from the header, whose address is in a register already.
    constants.sources[pair] = static_cast<uint16_t>(byte_offset + format::kMixedHeaderBytes);
#else
    constants.sources[pair] = static_cast<uint16_t>(byte_offset | (byte_offset + 1) << 8U);
#endif
    constants.shift_gains[pair] = static_cast<uint16_t>(1U << shift);
    constants.masks[pair] = static_cast<uint16_t>(format::get_stored_mask(code) * 0x0101U);
    constants.implied_bits[pair] = static_cast<uint16_t>(format::get_implied_bit(code) * 0x0101U);
  }
  return constants;
}

constexpr ExpansionConstants kExpansionConstants[] = {
    make_expansion_constants(format::kZeroBits), make_expansion_constants(format::kTwoBits),
    make_expansion_constants(format::kFourBits), make_expansion_constants(format::kEightBits)};

using FactorPairs = uint16_t __attribute__((vector_size(16)));

// Returns the halfword that holds each pair.
EDGEFM_INLINE FactorPairs gather_factor_pairs(const uint8_t* stored, FactorPairs sources) {
#if defined(__x86_64__)
  return reinterpret_cast<FactorPairs>(
      _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(stored)),
                       reinterpret_cast<__m128i>(sources)));
#elif defined(EDGEFM_TARGET_HELIUM)
  return reinterpret_cast<FactorPairs>(vldrhq_gather_offset_u16(
      reinterpret_cast<const uint16_t*>(stored - format::kMixedHeaderBytes),
      reinterpret_cast<uint16x8_t>(sources)));
#elif defined(__wasm_simd128__)
  return reinterpret_cast<FactorPairs>(
      wasm_i8x16_swizzle(wasm_v128_load(stored), reinterpret_cast<v128_t>(sources)));
#elif defined(__aarch64__)
  return reinterpret_cast<FactorPairs>(
      vqtbl1q_u8(vld1q_u8(stored), reinterpret_cast<uint8x16_t>(sources)));
#else
  const uint8x8x2_t bytes = {{vld1_u8(stored), vld1_u8(stored + 8)}};
  const auto indices = reinterpret_cast<uint8x16_t>(sources);
  return reinterpret_cast<FactorPairs>(
      vcombine_u8(vtbl2_u8(bytes, vget_low_u8(indices)), vtbl2_u8(bytes, vget_high_u8(indices))));
#endif
}

// Expands kFactors factors at a time.
struct VectorExpander {
  static constexpr uint32_t kFactors = 16;

  FactorPairs sources;
  FactorPairs shift_gains;
  FactorPairs masks;
  FactorPairs implied_bits;

  EDGEFM_INLINE explicit VectorExpander(const ExpansionConstants& constants)
      : sources(format::load<FactorPairs, 16>(constants.sources)),
        shift_gains(format::load<FactorPairs, 16>(constants.shift_gains)),
        masks(format::load<FactorPairs, 16>(constants.masks)),
        implied_bits(format::load<FactorPairs, 16>(constants.implied_bits)) {}

  EDGEFM_INLINE void expand(const uint8_t* stored, size_t /*stored_size*/, uint8_t* to) const {
    const FactorPairs pairs = gather_factor_pairs(stored, sources);
    const FactorPairs factors = (pairs * shift_gains & masks) | implied_bits;
#ifdef EDGEFM_TARGET_HELIUM
    // GCC 12 would copy the vector through the stack, a word at a time.
    vstrbq_u8(to, reinterpret_cast<uint8x16_t>(factors));
#else
    format::store<4>(to, factors);
#endif
  }
};

#ifdef __AVX2__
struct WideExpander {
  static constexpr uint32_t kFactors = 32;

  const ExpansionConstants& constants;

  static EDGEFM_INLINE __m256i load_twice(const uint16_t* lanes) {
    return _mm256_broadcastsi128_si256(_mm_load_si128(reinterpret_cast<const __m128i*>(lanes)));
  }

  EDGEFM_INLINE void expand(const uint8_t* stored, size_t stored_size, uint8_t* to) const {
    const __m256i pairs = _mm256_shuffle_epi8(
        _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(stored + stored_size / 2),
                            reinterpret_cast<const __m128i*>(stored)),
        load_twice(constants.sources));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        (_mm256_mullo_epi16(pairs, load_twice(constants.shift_gains)) &
                         load_twice(constants.masks)) |
                            load_twice(constants.implied_bits));
  }
};
#else
using WideExpander = VectorExpander;
#endif

constexpr uint32_t kMinExpansionCount = VectorExpander::kFactors;
constexpr uint32_t kExpansionStep = WideExpander::kFactors;

// Writes `count` factors to `to`, a multiple of 4, and may write more, up to the next multiple of
// kExpansionStep. `count` is not 0.
EDGEFM_INLINE void expand_factors(const uint8_t* stored, uint32_t code, uint32_t count,
                                  uint8_t* to) {
  const ExpansionConstants& constants = kExpansionConstants[code];
  if (__builtin_constant_p(count) && count <= kMinExpansionCount)
    return VectorExpander(constants).expand(stored, 0, to);
  const WideExpander expander{constants};
  const size_t stored_size = size_t{kExpansionStep / 8} << code;
  if (__builtin_constant_p(count)) {
    EDGEFM_UNROLL
    for (size_t first = 0; first < count; first += kExpansionStep, stored += stored_size)
      expander.expand(stored, stored_size, to + first);
    return;
  }
  const uint8_t* const end = to + count;
  do {
    expander.expand(stored, stored_size, to);
    stored += stored_size;
  } while ((to += kExpansionStep) < end);
}

#else

constexpr uint32_t kMinExpansionCount = 8;
constexpr uint32_t kExpansionStep = 8;

template <uint32_t kCode>
EDGEFM_INLINE void expand_factors(const uint8_t* stored, uint32_t count, uint8_t* to) {
  const uint8_t* const end = to + count;
  do {
    const uint32_t quads[] = {format::expand_factor_quad(stored, kCode, 0),
                              format::expand_factor_quad(stored, kCode, 1)};
    format::store<4>(to, quads[0]);
    format::store<4>(to + 4, quads[1]);
    stored += 1U << kCode;
  } while ((to += kExpansionStep) < end);
}

// A row of 0 bits expands as one of 2.
EDGEFM_INLINE void expand_factors(const uint8_t* stored, uint32_t code, uint32_t count,
                                  uint8_t* to) {
  if (code == format::kEightBits) return expand_factors<format::kEightBits>(stored, count, to);
  if (code == format::kFourBits) return expand_factors<format::kFourBits>(stored, count, to);
  expand_factors<format::kTwoBits>(stored, count, to);
}

#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
