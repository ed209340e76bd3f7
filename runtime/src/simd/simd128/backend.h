// The vector primitives on WebAssembly's SIMD128. simd/portable/backend.h specifies them.
//
// An engine translates each operation for its processor. Those used here are one instruction on
// both x86 and NEON, which excludes shifts of bytes and products of 32-bit lanes where possible.
#pragma once

#include <wasm_simd128.h>

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {
constexpr uint32_t kLanes = 4;
constexpr uint32_t kMaxVectors = 4;
constexpr uint32_t kTileRows = 2;
constexpr bool kSpecialize = true;
#define EDGEFM_SPECIALIZE
}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_vectors.h"

namespace edgefm::runtime::EDGEFM_ISA {

using Ints = v128_t;

// SIMD128 has no fused multiply-add.
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return a * b + c;
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return a * b + c; }

EDGEFM_INLINE Floats to_floats(Ints x) { return bit_cast<Floats>(wasm_f32x4_convert_i32x4(x)); }
EDGEFM_INLINE Floats widen_int32(const int32_t* from) { return to_floats(wasm_v128_load(from)); }

// Four signed bytes in 32-bit lanes.
EDGEFM_INLINE Ints widen_four_bytes(const uint8_t* from) {
  return wasm_i32x4_extend_low_i16x8(wasm_i16x8_load8x8(from));
}

// Eight int4 numbers in 16-bit lanes.
EDGEFM_INLINE Ints widen_eight_nibbles(const uint8_t* from) {
  const Ints pairs = wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(from));
  return wasm_i16x8_shr(wasm_i32x4_shl(pairs, 12) | wasm_i32x4_shl(pairs, 24), 12);
}

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  return from_half_bits(bit_cast<UintVector>(wasm_i32x4_load16x4(from)));
}
EDGEFM_INLINE Floats widen_int8(const uint8_t* from) { return to_floats(widen_four_bytes(from)); }
EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const Ints gains = wasm_i16x8_const(0, 4096, 0, 256, 0, 16, 0, 1);
  return to_floats(wasm_i32x4_shr(wasm_i16x8_mul(wasm_v128_load16_splat(from), gains), 28));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  const Ints words = wasm_i32x4_trunc_sat_f32x4(bit_cast<Ints>(activations));
  const Ints halves = wasm_i16x8_narrow_i32x4(words, words);
  wasm_v128_store32_lane(to, wasm_u8x16_narrow_i16x8(halves, halves), 0);
}

// Adds four products of signed bytes to each lane.
EDGEFM_INLINE Ints add_signed_products(Ints sums, Ints a, Ints b) {
  const auto widen_even = [](Ints x) EDGEFM_INLINE_LAMBDA {
    return wasm_i16x8_shr(wasm_i16x8_shl(x, 8), 8);
  };
  const Ints even = wasm_i32x4_dot_i16x8(widen_even(a), widen_even(b));
  const Ints odd = wasm_i32x4_dot_i16x8(wasm_i16x8_shr(a, 8), wasm_i16x8_shr(b, 8));
  return wasm_i32x4_add(sums, wasm_i32x4_add(even, odd));
}

EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  const Ints pairs = wasm_i32x4_dot_i16x8(wasm_i16x8_extend_low_i8x16(wasm_u32x4_splat(a)),
                                          wasm_i16x8_extend_low_i8x16(wasm_u32x4_splat(b)));
  return pairs[0] + pairs[1];
}

EDGEFM_INLINE uint32_t get_nonzero_mask(const float* from) {
  return wasm_i32x4_bitmask(wasm_i32x4_eq(wasm_v128_load(from), Ints{})) ^ 0xFU;
}

EDGEFM_INLINE Ints gather_bytes(const uint8_t* const* rows, size_t offset) {
  return wasm_v128_load(rows[0] + offset);
}
EDGEFM_INLINE Floats gather_f32(const uint8_t* const* rows, size_t offset) {
  return load_floats(rows[0] + offset);
}
EDGEFM_INLINE Floats gather_f16(const uint8_t* const* rows, size_t offset) {
  return widen_f16(rows[0] + offset);
}
EDGEFM_INLINE Floats spread_quads(const float* from) { return splat(*from); }
EDGEFM_INLINE Floats repeat_quad(const float* from) { return load_floats(from); }

EDGEFM_INLINE void transpose(Ints (&tile)[4]) {
  const Ints a = wasm_i32x4_shuffle(tile[0], tile[1], 0, 4, 1, 5);
  const Ints b = wasm_i32x4_shuffle(tile[2], tile[3], 0, 4, 1, 5);
  const Ints c = wasm_i32x4_shuffle(tile[0], tile[1], 2, 6, 3, 7);
  const Ints d = wasm_i32x4_shuffle(tile[2], tile[3], 2, 6, 3, 7);
  tile[0] = wasm_i64x2_shuffle(a, b, 0, 2);
  tile[1] = wasm_i64x2_shuffle(a, b, 1, 3);
  tile[2] = wasm_i64x2_shuffle(c, d, 0, 2);
  tile[3] = wasm_i64x2_shuffle(c, d, 1, 3);
}

EDGEFM_INLINE void widen_nibbles(uint8_t* to, const uint8_t* from) {
  wasm_v128_store(to, wasm_i8x16_narrow_i16x8(wasm_i16x8_shl(widen_eight_nibbles(from), 3),
                                              wasm_i16x8_shl(widen_eight_nibbles(from + 4), 3)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/portable/ffm_entries.h"
#include "simd/simd128/item_dots.h"
#include "simd/simd128/layer_dots.h"
#include "simd/simd128/row_sums.h"
