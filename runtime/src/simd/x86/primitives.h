// The x86 primitives that are the same at every vector width. The including file defines the type
// Ints and the macro EDGEFM_X86, which adds the width's prefix to an intrinsic's name.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

#ifdef __FMA__
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return EDGEFM_X86(fmadd_ps)(a, b, c);
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
#else
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return a * b + c;
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return a * b + c; }
#endif

EDGEFM_INLINE Floats to_floats(Ints x) { return EDGEFM_X86(cvtepi32_ps)(x); }
EDGEFM_INLINE Floats widen_int32(const int32_t* from) { return to_floats(load<Ints>(from)); }

EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  const auto widen = [](uint32_t bytes) {
    return _mm_cvtepi8_epi16(_mm_cvtsi32_si128(static_cast<int>(bytes)));
  };
  const __m128i pairs = _mm_madd_epi16(widen(a), widen(b));
  return _mm_cvtsi128_si32(_mm_add_epi32(pairs, _mm_srli_epi64(pairs, 32)));
}

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
constexpr bool kHasVnni = true;
#else
constexpr bool kHasVnni = false;
#endif

// Adds four products of unsigned and signed bytes to each lane. Callers keep each pair of
// products within 16 bits.
EDGEFM_INLINE Ints add_products(Ints sums, Ints unsigned_bytes, Ints signed_bytes) {
#if defined(__AVX512VNNI__)
  return EDGEFM_X86(dpbusd_epi32)(sums, unsigned_bytes, signed_bytes);
#elif defined(__AVXVNNI__)
  return EDGEFM_X86(dpbusd_avx_epi32)(sums, unsigned_bytes, signed_bytes);
#else
  const Ints pairs = EDGEFM_X86(maddubs_epi16)(unsigned_bytes, signed_bytes);
  return EDGEFM_X86(add_epi32)(sums, EDGEFM_X86(madd_epi16)(pairs, EDGEFM_X86(set1_epi16)(1)));
#endif
}

EDGEFM_INLINE Ints add_signed_products(Ints sums, Ints a, Ints b) {
  return add_products(sums, EDGEFM_X86(abs_epi8)(a), apply_signs(b, a));
}

EDGEFM_INLINE uint32_t get_nonzero_mask(const float* from) {
#ifdef EDGEFM_X86_512
  return _mm512_test_epi32_mask(load<Ints>(from), load<Ints>(from));
#else
  const auto nonzero = reinterpret_cast<Floats>(load<UintVector>(from) != 0);
  return static_cast<uint32_t>(EDGEFM_X86(movemask_ps)(nonzero));
#endif
}

EDGEFM_INLINE Floats repeat_quad(const float* from) {
  return from_bits(reinterpret_cast<UintVector>(repeat_16_bytes(from)));
}

EDGEFM_INLINE Floats gather_f32(const uint8_t* const* rows, size_t offset) {
  return from_bits(reinterpret_cast<UintVector>(gather_bytes(rows, offset)));
}

EDGEFM_INLINE void widen_nibbles(uint8_t* to, const uint8_t* from) {
  const Ints pairs = EDGEFM_X86(cvtepu8_epi16)(load_half_vector(from));
  const auto spread = reinterpret_cast<UintVector>(pairs);
  // Each half moves to the top of a byte, where it reads as 16 times its value. -128 is safe in
  // add_signed_products only as the unsigned operand, so the bytes are halved in place.
  const UintVector tops = (spread << 4U & 0x00F000F0U) | (spread << 8U & 0xF000F000U);
  const UintVector halved = tops >> 1U | (tops & 0x80808080U);
  __builtin_memcpy(to, &halved, sizeof(halved));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/portable/ffm_entries.h"
#include "simd/x86/item_dots.h"
#include "simd/x86/layer_dots.h"
#include "simd/x86/row_sums.h"

#ifdef __AVX2__
#include "simd/x86/compact_words.h"
#endif
