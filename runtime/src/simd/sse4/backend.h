// The vector primitives on SSSE3 and SSE4.1. simd/portable/backend.h specifies them.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {
constexpr uint32_t kLanes = 4;
constexpr uint32_t kMaxVectors = 4;
constexpr uint32_t kTileRows = 2;
constexpr bool kSpecialize = true;
#define EDGEFM_SPECIALIZE
}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_vectors.h"

#define EDGEFM_X86(name) _mm_##name

namespace edgefm::runtime::EDGEFM_ISA {

using Ints = __m128i;

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  return from_half_bits(reinterpret_cast<UintVector>(_mm_cvtepi16_epi32(_mm_loadu_si64(from))));
}

EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  return _mm_cvtepi32_ps(_mm_cvtepi8_epi32(_mm_cvtsi32_si128(load<int32_t>(from))));
}

EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const Ints tops = _mm_mullo_epi16(_mm_set1_epi16(load<int16_t>(from)),
                                    _mm_setr_epi16(0, 4096, 0, 256, 0, 16, 0, 1));
  return _mm_cvtepi32_ps(_mm_srai_epi32(tops, 28));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  const Ints halves = _mm_packs_epi32(_mm_cvttps_epi32(activations), Ints{});
  const int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(halves, halves));
  __builtin_memcpy(to, &bytes, sizeof(bytes));
}

EDGEFM_INLINE Ints repeat_16_bytes(const void* from) { return load<Ints>(from); }
EDGEFM_INLINE Ints apply_signs(Ints x, Ints signs) { return _mm_sign_epi8(x, signs); }
EDGEFM_INLINE __m128i load_half_vector(const uint8_t* from) { return _mm_loadu_si64(from); }
EDGEFM_INLINE __m128i load_quarter_vector(const uint8_t* from) {
  return _mm_cvtsi32_si128(load<int32_t>(from));
}

EDGEFM_INLINE __m128i narrow_to_bytes(const IntVector (&codes)[16 / kLanes]) {
  const auto narrow = [&](size_t v) EDGEFM_INLINE_LAMBDA {
    return _mm_packs_epi32(reinterpret_cast<Ints>(codes[v]), reinterpret_cast<Ints>(codes[v + 1]));
  };
  return _mm_packs_epi16(narrow(0), narrow(2));
}

EDGEFM_INLINE Ints gather_bytes(const uint8_t* const* rows, size_t offset) {
  return load<Ints>(rows[0] + offset);
}
EDGEFM_INLINE Floats gather_f16(const uint8_t* const* rows, size_t offset) {
  return widen_f16(rows[0] + offset);
}
EDGEFM_INLINE Floats spread_quads(const float* from) { return splat(*from); }

EDGEFM_INLINE void transpose(Ints (&tile)[4]) {
  const Ints a = _mm_unpacklo_epi32(tile[0], tile[1]);
  const Ints b = _mm_unpacklo_epi32(tile[2], tile[3]);
  const Ints c = _mm_unpackhi_epi32(tile[0], tile[1]);
  const Ints d = _mm_unpackhi_epi32(tile[2], tile[3]);
  tile[0] = _mm_unpacklo_epi64(a, b);
  tile[1] = _mm_unpackhi_epi64(a, b);
  tile[2] = _mm_unpacklo_epi64(c, d);
  tile[3] = _mm_unpackhi_epi64(c, d);
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/x86/primitives.h"
