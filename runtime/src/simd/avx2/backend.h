// The vector primitives on AVX2, FMA and F16C. simd/portable/backend.h specifies them.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {
constexpr uint32_t kLanes = 8;
constexpr uint32_t kMaxVectors = 4;
constexpr uint32_t kTileRows = 2;
constexpr bool kSpecialize = true;
#define EDGEFM_SPECIALIZE
}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_vectors.h"

#define EDGEFM_X86(name) _mm256_##name
// For kernels/ffm/ffm_unrolled.h. Without the second, it is compiled only for int8.
#define EDGEFM_HAS_UNROLLED_FFM
#define EDGEFM_UNROLLS_EVERY_PRECISION

namespace edgefm::runtime::EDGEFM_ISA {

using Ints = __m256i;

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) { return _mm256_cvtph_ps(load<__m128i>(from)); }

EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(from)));
}

EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const Ints tops = _mm256_sllv_epi32(_mm256_set1_epi32(load<int32_t>(from)),
                                      _mm256_setr_epi32(28, 24, 20, 16, 12, 8, 4, 0));
  return _mm256_cvtepi32_ps(_mm256_srai_epi32(tops, 28));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  const Ints words = _mm256_cvttps_epi32(activations);
  const __m128i halves =
      _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  _mm_storeu_si64(to, _mm_packus_epi16(halves, halves));
}

EDGEFM_INLINE Ints repeat_16_bytes(const void* from) {
  return _mm256_broadcastsi128_si256(load<__m128i>(from));
}
EDGEFM_INLINE Ints interleave_quads(Ints x) {
  return _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}
EDGEFM_INLINE Ints apply_signs(Ints x, Ints signs) { return _mm256_sign_epi8(x, signs); }
EDGEFM_INLINE __m128i load_half_vector(const uint8_t* from) { return load<__m128i>(from); }
EDGEFM_INLINE __m128i load_quarter_vector(const uint8_t* from) { return _mm_loadu_si64(from); }

EDGEFM_INLINE __m128i narrow_to_bytes(const IntVector (&codes)[16 / kLanes]) {
  const Ints halves =
      _mm256_packs_epi32(reinterpret_cast<Ints>(codes[0]), reinterpret_cast<Ints>(codes[1]));
  return _mm256_castsi256_si128(interleave_quads(_mm256_packs_epi16(halves, halves)));
}

EDGEFM_INLINE Ints gather_bytes(const uint8_t* const* rows, size_t offset) {
  return _mm256_inserti128_si256(_mm256_castsi128_si256(load<__m128i>(rows[0] + offset)),
                                 load<__m128i>(rows[1] + offset), 1);
}

EDGEFM_INLINE Floats gather_f16(const uint8_t* const* rows, size_t offset) {
  return _mm256_cvtph_ps(
      _mm_set_epi64x(load<int64_t>(rows[1] + offset), load<int64_t>(rows[0] + offset)));
}

EDGEFM_INLINE Floats join_quads(const Floats& low, const Floats& high) {
  return _mm256_blend_ps(low, high, 0xF0);
}

EDGEFM_INLINE Floats spread_quads(const float* from) {
  return join_quads(splat(from[0]), splat(from[1]));
}

EDGEFM_INLINE void transpose(Ints (&tile)[2]) {
  const Ints low = _mm256_unpacklo_epi32(tile[0], tile[1]);
  const Ints high = _mm256_unpackhi_epi32(tile[0], tile[1]);
  tile[0] = interleave_quads(low);
  tile[1] = interleave_quads(high);
}

// The remaining primitives are only for two-strip tiles.

// Aligns a diagonal tile's six pairs of mirrored lanes, in all lanes but 0 and 5.
EDGEFM_INLINE void pack_diagonal(Ints& low, Ints& high) {
  const Ints mirrored = _mm256_blend_epi32(high, low, 0x18);
  low = _mm256_blend_epi32(low, high, 0x18);
  high = _mm256_permutevar8x32_epi32(mirrored, _mm256_setr_epi32(0, 4, 0, 6, 3, 0, 1, 5));
}

// Arranges the rows' scales as pack_diagonal arranges `low`, with zeros in lanes 0 and 5.
EDGEFM_INLINE Floats pack_diagonal_scales(const Floats& low, const Floats& high) {
  const __m256 folded = _mm256_blend_ps(low, high, 0x18);
  return _mm256_blend_ps(folded, _mm256_setzero_ps(), 0x21);
}

// The multipliers of two fixed-point rows, as a a a a b b b b.
EDGEFM_INLINE Floats spread_multipliers(const uint8_t* const* rows) {
  const Ints headers =
      _mm256_blend_epi32(_mm256_set1_epi32(format::load_fixed_point_header(rows[0])),
                         _mm256_set1_epi32(format::load_fixed_point_header(rows[1])), 0xF0);
  return _mm256_cvtepi32_ps(_mm256_madd_epi16(headers, _mm256_set1_epi32(1)));
}

// Those of four rows, as a b c d a b c d.
EDGEFM_INLINE Floats repeat_multipliers(const uint8_t* const* rows) {
  const __m256 mixed =
      _mm256_blend_ps(spread_multipliers(rows), spread_multipliers(rows + 2), 0xAA);
  return _mm256_permutevar8x32_ps(mixed, _mm256_setr_epi32(0, 4, 1, 5, 0, 4, 1, 5));
}

// As gather_bytes, for int4 values. Each group of four is in the order 0, 2, 1, 3.
EDGEFM_INLINE Ints gather_nibbles(const uint8_t* const* rows, size_t offset) {
  const auto in_both = [](__m128i x) { return _mm256_broadcastsi128_si256(x); };
  const Ints twice =
      _mm256_shuffle_epi8(gather_bytes(rows, offset),
                          in_both(_mm_setr_epi8(0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7)));
  const Ints halves = _mm256_blend_epi16(twice, _mm256_srli_epi16(twice, 4), 0xAA);
  return _mm256_shuffle_epi8(
      in_both(_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1)),
      _mm256_and_si256(halves, _mm256_set1_epi8(0x0F)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/x86/primitives.h"
// This uses the types of primitives.h.
#include "simd/avx2/mixed_products.h"
