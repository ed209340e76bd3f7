// The vector primitives on AVX-512 F, BW, DQ and VL, with or without VNNI. simd/portable/backend.h
// specifies them.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {
constexpr uint32_t kLanes = 16;
constexpr uint32_t kMaxVectors = 4;
constexpr uint32_t kTileRows = 4;
constexpr bool kSpecialize = true;
#define EDGEFM_SPECIALIZE
}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_vectors.h"

#define EDGEFM_X86(name) _mm512_##name
// Not __AVX512F__, which -march=native can define for narrower back ends too.
#define EDGEFM_X86_512

namespace edgefm::runtime::EDGEFM_ISA {

using Ints = __m512i;

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) { return _mm512_cvtph_ps(load<__m256i>(from)); }

EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(load<__m128i>(from)));
}

// A permutation reads the low four bits of each lane, and so decodes them by lookup.
EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const Ints words = _mm512_mask_set1_epi32(_mm512_set1_epi32(load<int32_t>(from)), 0xFF00,
                                            load<int32_t>(from + 4));
  const Ints shifts = _mm512_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28);
  const __m512 decoded = _mm512_setr_ps(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1);
  return _mm512_permutexvar_ps(_mm512_srlv_epi32(words, shifts), decoded);
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm512_cvtepi32_epi8(_mm512_cvttps_epi32(activations)));
}

EDGEFM_INLINE Ints repeat_16_bytes(const void* from) {
  return _mm512_broadcast_i32x4(load<__m128i>(from));
}
EDGEFM_INLINE Ints interleave_quads(Ints x) {
  return _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), x);
}
EDGEFM_INLINE Ints apply_signs(Ints x, Ints signs) {
  return _mm512_mask_sub_epi8(x, _mm512_movepi8_mask(signs), Ints{}, x);
}
EDGEFM_INLINE __m256i load_half_vector(const uint8_t* from) { return load<__m256i>(from); }
EDGEFM_INLINE __m128i load_quarter_vector(const uint8_t* from) { return load<__m128i>(from); }

EDGEFM_INLINE __m128i narrow_to_bytes(const IntVector (&codes)[16 / kLanes]) {
  return _mm512_cvtepi32_epi8(reinterpret_cast<Ints>(codes[0]));
}

EDGEFM_INLINE Ints gather_bytes(const uint8_t* const* rows, size_t offset) {
  Ints result = _mm512_castsi128_si512(load<__m128i>(rows[0] + offset));
  result = _mm512_inserti32x4(result, load<__m128i>(rows[1] + offset), 1);
  result = _mm512_inserti32x4(result, load<__m128i>(rows[2] + offset), 2);
  return _mm512_inserti32x4(result, load<__m128i>(rows[3] + offset), 3);
}

EDGEFM_INLINE Floats gather_f16(const uint8_t* const* rows, size_t offset) {
  const auto from = [&](int row) { return _mm256_set1_epi64x(load<int64_t>(rows[row] + offset)); };
  return _mm512_cvtph_ps(_mm256_blend_epi32(_mm256_blend_epi32(from(0), from(1), 0x0C),
                                            _mm256_blend_epi32(from(2), from(3), 0xC0), 0xF0));
}

EDGEFM_INLINE Floats spread_quads(const float* from) {
  return _mm512_permutexvar_ps(_mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3),
                               _mm512_castps128_ps512(_mm_loadu_ps(from)));
}

EDGEFM_INLINE void transpose(Ints (&tile)[1]) { tile[0] = interleave_quads(tile[0]); }

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/x86/primitives.h"
