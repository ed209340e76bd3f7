// The vector primitives on Helium, as in Cortex-M55 and M85. A vector is two registers, which
// halves the scalar work of each loop. simd/portable/backend.h specifies them.
#pragma once

// This must be the first include: it sets optimization options.
#include "simd/cortex_m/compiler_options.h"

#include <arm_mve.h>

#include <cstdint>

#include "simd/cortex_m/dsp_bytes.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr uint32_t kLanes = 8;
constexpr uint32_t kMaxVectors = 3;
constexpr uint32_t kTileRows = 1;
constexpr bool kSpecialize = false;

using format::bit_cast;
using format::load;

struct Floats {
  float32x4_t halves[2];
  EDGEFM_INLINE float32x4_t operator[](uint32_t half) const { return halves[half]; }
};

// Returns the `Floats` whose half `i` is the expression.
#define EDGEFM_EACH_HALF(expression)                                             \
  const auto half = [&](uint32_t i) EDGEFM_INLINE_LAMBDA { return expression; }; \
  return {                                                                       \
    {                                                                            \
      half(0), half(1)                                                           \
    }                                                                            \
  }

EDGEFM_INLINE Floats splat(float x) { return {{vdupq_n_f32(x), vdupq_n_f32(x)}}; }
// edgefm_open has checked that stored values are naturally aligned, as these loads require.
EDGEFM_INLINE Floats load_floats(const void* from) {
  EDGEFM_EACH_HALF(vldrwq_f32(static_cast<const float*>(from) + 4 * i));
}
EDGEFM_INLINE void store_floats(float* to, const Floats& x) {
  vstrwq_f32(to, x[0]);
  vstrwq_f32(to + 4, x[1]);
}

EDGEFM_INLINE Floats add(const Floats& a, const Floats& b) {
  EDGEFM_EACH_HALF(vaddq_f32(a[i], b[i]));
}
EDGEFM_INLINE Floats sub(const Floats& a, const Floats& b) {
  EDGEFM_EACH_HALF(vsubq_f32(a[i], b[i]));
}
EDGEFM_INLINE Floats mul(const Floats& a, const Floats& b) {
  EDGEFM_EACH_HALF(vmulq_f32(a[i], b[i]));
}
EDGEFM_INLINE Floats div(const Floats& a, const Floats& b) { EDGEFM_EACH_HALF(a[i] / b[i]); }
EDGEFM_INLINE Floats min(const Floats& a, const Floats& b) {
  EDGEFM_EACH_HALF(vminnmq_f32(a[i], b[i]));
}
// Propagates a NaN in `a`, which layers need to report overflow. vmaxnm does not.
EDGEFM_INLINE float32x4_t select_max(float32x4_t a, float32x4_t b) {
  __asm__("vpt.f32 gt, %q1, %q0\n\tvmovt %q0, %q1" : "+w"(a) : "w"(b));
  return a;
}
EDGEFM_INLINE Floats max(const Floats& a, const Floats& b) {
  EDGEFM_EACH_HALF(select_max(a[i], b[i]));
}
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  EDGEFM_EACH_HALF(vfmaq_f32(c[i], a[i], b[i]));
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

// The lanes of q0 are s0 to s3, but the compiler would reach them through integer registers.
EDGEFM_INLINE float sum(const Floats& x) {
  float total = 0;
  __asm__(
      "vadd.f32 q0, %q1, %q2\n\t"
      "vadd.f32 s0, s0, s1\n\tvadd.f32 s2, s2, s3\n\tvadd.f32 %0, s0, s2"
      : "=t"(total)
      : "w"(x[0]), "w"(x[1])
      : "s0", "s1", "s2", "s3");
  return total;
}
EDGEFM_INLINE float reduce_min(const Floats& x) {
  return vminnmvq_f32(__builtin_huge_valf(), vminnmq_f32(x[0], x[1]));
}
EDGEFM_INLINE float reduce_max(const Floats& x) {
  return vmaxnmvq_f32(__builtin_nanf(""), vmaxnmq_f32(x[0], x[1]));
}

EDGEFM_INLINE Floats keep_first_lanes(const Floats& x, uint32_t count) {
  static constexpr uint32_t kWindow[2 * kLanes] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
  const Floats masks = load_floats(kWindow + kLanes - count);
  EDGEFM_EACH_HALF(vandq_f32(x[i], masks[i]));
}

EDGEFM_INLINE Floats add_to_exponent(const Floats& x, const Floats& power) {
  EDGEFM_EACH_HALF(vreinterpretq_f32_u32(
      vaddq_u32(vreinterpretq_u32_f32(x[i]), vshlq_n_u32(vreinterpretq_u32_f32(power[i]), 23))));
}

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  const auto* halves = reinterpret_cast<const int16_t*>(from);
  // Stored numbers are never subnormal, so widening is a shift and a new bias.
  const int32x4_t kept = vdupq_n_s32(static_cast<int32_t>(0x8FFFE000U));
  EDGEFM_EACH_HALF(vmulq_n_f32(
      vreinterpretq_f32_s32(vandq_s32(vshlq_n_s32(vldrhq_s32(halves + 4 * i), 13), kept)),
      0x1p112F));
}

// GCC 12 gives each narrow load or store an address register of its own, hence the assembly.
EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  int32x4_t ints[2];
  __asm__("vldrb.s32 %q0, [%2]\n\tvldrb.s32 %q1, [%2, #4]"
          : "=w"(ints[0]), "=w"(ints[1])
          : "l"(from), "m"(*reinterpret_cast<const uint8_t (*)[kLanes]>(from)));
  EDGEFM_EACH_HALF(vcvtq_f32_s32(ints[i]));
}

EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const int32x4_t nibbles = vdupq_n_s32(load<int32_t>(from));
  const int32x4_t to_top[2] = {{28, 24, 20, 16}, {12, 8, 4, 0}};
  EDGEFM_EACH_HALF(vcvtq_f32_s32(vshrq_n_s32(vshlq_s32(nibbles, to_top[i]), 28)));
}

EDGEFM_INLINE Floats widen_int32(const int32_t* from) {
  EDGEFM_EACH_HALF(vcvtq_f32_s32(vldrwq_s32(from + 4 * i)));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  __asm__("vstrb.32 %q2, [%1]\n\tvstrb.32 %q3, [%1, #4]"
          : "=m"(*reinterpret_cast<uint8_t (*)[kLanes]>(to))
          : "l"(to), "w"(vcvtq_u32_f32(activations[0])), "w"(vcvtq_u32_f32(activations[1])));
}

#undef EDGEFM_EACH_HALF

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/helium/ffm_entries.h"
#include "simd/helium/item_dots.h"
#include "simd/helium/layer_dots.h"
#include "simd/helium/row_sums.h"
