// The vector primitives on NEON: armv7, and aarch64 with or without dot products.
// simd/portable/backend.h specifies them.
#pragma once

#if defined(__arm__) && !defined(__clang__)
// Scheduling before register allocation hoists loads, and 16 vector registers then spill. Renaming
// lets the later scheduler separate dependent instructions instead.
#pragma GCC optimize("no-schedule-insns", "rename-registers")
#endif

#include <arm_neon.h>

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {
constexpr uint32_t kLanes = 4;
constexpr uint32_t kMaxVectors = 4;
constexpr bool kSpecialize = true;
#define EDGEFM_SPECIALIZE
#define EDGEFM_HAS_UNROLLED_FFM
#ifdef __aarch64__
constexpr uint32_t kTileRows = 4;
#else
constexpr uint32_t kTileRows = 2;
#endif
}  // namespace edgefm::runtime::EDGEFM_ISA

// widen_quarter(from, first) is widen_int8(from + first), for a constant 0, 4, 8 or 12. The
// quarters share their loads.
#define EDGEFM_HAS_QUARTERS
#include "simd/common/int_vectors.h"

namespace edgefm::runtime::EDGEFM_ISA {

using Ints = int32x4_t;

EDGEFM_INLINE int8x16_t load_bytes(const void* from) {
  return vld1q_s8(static_cast<const int8_t*>(from));
}
EDGEFM_INLINE Floats to_floats(Ints x) { return vcvtq_f32_s32(x); }
EDGEFM_INLINE Floats widen_int32(const int32_t* from) { return to_floats(vld1q_s32(from)); }

#ifdef __aarch64__

EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return vfmaq_f32(c, a, b);
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

EDGEFM_INLINE Ints add_pairs(Ints a, Ints b) { return vpaddq_s32(a, b); }
EDGEFM_INLINE int16x8_t add_pairs(int16x8_t a, int16x8_t b) { return vpaddq_s16(a, b); }
EDGEFM_INLINE int16x8_t high_products(int8x16_t a, int8x16_t b) { return vmull_high_s8(a, b); }
EDGEFM_INLINE int16x8_t add_high_products(int16x8_t sums, int8x16_t a, int8x16_t b) {
  return vmlal_high_s8(sums, a, b);
}
EDGEFM_INLINE Ints add_high_products(Ints sums, int16x8_t a, int16x8_t b) {
  return vmlal_high_s16(sums, a, b);
}

// One table lookup moves four bytes to the lanes' high bytes; the conversion divides by 2^24.
EDGEFM_INLINE Floats widen_quarter(const uint8_t* from, size_t first) {
  const uint32x4_t to_tops = {0x00101010, 0x01101010, 0x02101010, 0x03101010};
  const auto indices =
      reinterpret_cast<uint8x16_t>(to_tops + (static_cast<uint32_t>(first) << 24U));
  return vcvtq_n_f32_s32(vreinterpretq_s32_s8(vqtbl1q_s8(load_bytes(from), indices)), 24);
}

EDGEFM_INLINE uint8x8_t low_bytes(uint32x4_t words) {
  return vqtbl1_u8(vreinterpretq_u8_u32(words), vcreate_u8(0x0C080400));
}

#else

EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return vmlaq_f32(c, a, b);
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return a * b + c; }

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  return from_half_bits(
      reinterpret_cast<UintVector>(vmovl_s16(vreinterpret_s16_u8(vld1_u8(from)))));
}

EDGEFM_INLINE Ints add_pairs(Ints a, Ints b) {
  return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                      vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
}
// In assembly, because GCC would copy each half of the result into its register.
EDGEFM_INLINE int16x8_t add_pairs(int16x8_t a, int16x8_t b) {
  __asm__("vpadd.i16 %e0, %e0, %f0\n\tvpadd.i16 %f0, %e1, %f1" : "+&w"(a) : "w"(b));
  return a;
}
EDGEFM_INLINE int16x8_t high_products(int8x16_t a, int8x16_t b) {
  return vmull_s8(vget_high_s8(a), vget_high_s8(b));
}
EDGEFM_INLINE int16x8_t add_high_products(int16x8_t sums, int8x16_t a, int8x16_t b) {
  return vmlal_s8(sums, vget_high_s8(a), vget_high_s8(b));
}
EDGEFM_INLINE Ints add_high_products(Ints sums, int16x8_t a, int16x8_t b) {
  return vmlal_s16(sums, vget_high_s16(a), vget_high_s16(b));
}

EDGEFM_INLINE Floats widen_quarter(const uint8_t* from, size_t first) {
  const int16x8_t halves = vmovl_s8(vreinterpret_s8_u8(vld1_u8(from + first / 8 * 8)));
  return to_floats(vmovl_s16(first % 8 == 0 ? vget_low_s16(halves) : vget_high_s16(halves)));
}

EDGEFM_INLINE uint8x8_t low_bytes(uint32x4_t words) {
  const uint16x4_t halves = vmovn_u32(words);
  return vmovn_u16(vcombine_u16(halves, halves));
}

#endif

EDGEFM_INLINE Floats widen_int8(const uint8_t* from) { return widen_quarter(from, 0); }

EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const Ints shifts = {28, 24, 20, 16};
  return to_floats(vshrq_n_s32(vshlq_s32(vdupq_n_s32(load<int32_t>(from)), shifts), 28));
}

EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  const int16x8_t products =
      vmull_s8(vreinterpret_s8_u32(vdup_n_u32(a)), vreinterpret_s8_u32(vdup_n_u32(b)));
  const int32x2_t pairs = vpaddl_s16(vget_low_s16(products));
  return vget_lane_s32(vpadd_s32(pairs, pairs), 0);
}

#ifdef __ARM_FEATURE_DOTPROD

EDGEFM_INLINE Ints add_signed_products(Ints sums, Ints a, Ints b) {
  return vdotq_s32(sums, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
}

// Adds all 16 products, to any lanes.
EDGEFM_INLINE Ints add_all_products(Ints sums, int8x16_t a, int8x16_t b) {
  return vdotq_s32(sums, a, b);
}

#else

// Factors are within +-127, so two products fit 16 bits.
EDGEFM_INLINE Ints add_signed_products(Ints sums, Ints a_lanes, Ints b_lanes) {
  const int8x16_t a = vreinterpretq_s8_s32(a_lanes);
  const int8x16_t b = vreinterpretq_s8_s32(b_lanes);
  const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
  return vpadalq_s16(sums, add_pairs(low, high_products(a, b)));
}

// Weights are within +-127, so two products fit 16 bits.
EDGEFM_INLINE Ints add_all_products(Ints sums, int8x16_t a, int8x16_t b) {
  return vpadalq_s16(sums, vmlal_s8(high_products(a, b), vget_low_s8(a), vget_low_s8(b)));
}

#endif

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  format::store(to, vget_lane_u32(vreinterpret_u32_u8(low_bytes(vcvtq_u32_f32(activations))), 0));
}

EDGEFM_INLINE uint32_t get_nonzero_mask(const float* from) {
  const Ints bits = vreinterpretq_s32_f32(vld1q_f32(from));
  const Ints lane_bits = {1, 2, 4, 8};
  const Ints flags = vandq_s32(vreinterpretq_s32_u32(vtstq_s32(bits, bits)), lane_bits);
  const Ints pairs = add_pairs(flags, flags);
  return static_cast<uint32_t>(vgetq_lane_s32(add_pairs(pairs, pairs), 0));
}

EDGEFM_INLINE Ints gather_bytes(const uint8_t* const* rows, size_t offset) {
  return vreinterpretq_s32_s8(load_bytes(rows[0] + offset));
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
  const int32x4x2_t even = vzipq_s32(tile[0], tile[2]);
  const int32x4x2_t odd = vzipq_s32(tile[1], tile[3]);
  const int32x4x2_t low = vzipq_s32(even.val[0], odd.val[0]);
  const int32x4x2_t high = vzipq_s32(even.val[1], odd.val[1]);
  tile[0] = low.val[0];
  tile[1] = low.val[1];
  tile[2] = high.val[0];
  tile[3] = high.val[1];
}

EDGEFM_INLINE void widen_nibbles(uint8_t* to, const uint8_t* from) {
  const int8x8_t packed = vreinterpret_s8_u8(vld1_u8(from));
  const int8x8x2_t tops = {{vshl_n_s8(packed, 4), vand_s8(packed, vdup_n_s8(-16))}};
  const int8x8x2_t halved = {{vshr_n_s8(tops.val[0], 1), vshr_n_s8(tops.val[1], 1)}};
  vst2_s8(reinterpret_cast<int8_t*>(to), halved);
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/neon/item_dots.h"
#include "simd/neon/layer_dots.h"
#include "simd/neon/row_sums.h"
#include "simd/portable/ffm_entries.h"
