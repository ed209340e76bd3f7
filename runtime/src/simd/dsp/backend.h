// The vector primitives on a scalar FPU and the DSP extension, as in Cortex-M4, M7 and M33.
// A vector is four registers. simd/portable/backend.h specifies them.
#pragma once

// This must be the first include: it sets optimization options.
#include "simd/cortex_m/compiler_options.h"

#include <cstdint>

#include "simd/common/each_lane.h"
#include "simd/cortex_m/dsp_bytes.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr uint32_t kLanes = 4;
constexpr uint32_t kMaxVectors = 4;
constexpr uint32_t kTileRows = 1;
constexpr bool kSpecialize = false;

using format::bit_cast;
using format::load;

struct Floats {
  float lanes[kLanes];
  EDGEFM_INLINE float operator[](uint32_t lane) const { return lanes[lane]; }
};

EDGEFM_INLINE Floats splat(float x) { return {{x, x, x, x}}; }
// edgefm_open has checked that stored floats are aligned, as the FPU's loads require.
EDGEFM_INLINE Floats load_floats(const void* from) {
  EDGEFM_EACH_LANE(static_cast<const float*>(from)[i]);
}
EDGEFM_INLINE void store_floats(float* to, const Floats& x) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; ++i) to[i] = x[i];
}

EDGEFM_INLINE float mul_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  EDGEFM_EACH_LANE(mul_add(a[i], b[i], c[i]));
}
EDGEFM_INLINE Floats add(const Floats& a, const Floats& b) { EDGEFM_EACH_LANE(a[i] + b[i]); }
EDGEFM_INLINE Floats sub(const Floats& a, const Floats& b) { EDGEFM_EACH_LANE(a[i] - b[i]); }
EDGEFM_INLINE Floats mul(const Floats& a, const Floats& b) { EDGEFM_EACH_LANE(a[i] * b[i]); }
EDGEFM_INLINE Floats div(const Floats& a, const Floats& b) { EDGEFM_EACH_LANE(a[i] / b[i]); }

// Propagates a NaN in `a`, which layers need to report overflow. Cortex-M7's vmaxnm does not.
EDGEFM_INLINE float select_min(float a, float b) { return b < a ? b : a; }
EDGEFM_INLINE float select_max(float a, float b) { return a < b ? b : a; }

EDGEFM_INLINE Floats min(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(select_min(a[i], b[i]));
}
EDGEFM_INLINE Floats max(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(select_max(a[i], b[i]));
}
EDGEFM_INLINE float sum(const Floats& x) { return (x[0] + x[1]) + (x[2] + x[3]); }
EDGEFM_INLINE float reduce_min(const Floats& x) {
  return select_min(select_min(x[0], x[1]), select_min(x[2], x[3]));
}
EDGEFM_INLINE float reduce_max(const Floats& x) {
  return select_max(select_max(x[0], x[1]), select_max(x[2], x[3]));
}

EDGEFM_INLINE Floats keep_first_lanes(const Floats& x, uint32_t count) {
  if (__builtin_expect(count >= kLanes, 1)) return x;
  EDGEFM_EACH_LANE(i < count ? x[i] : 0);
}

EDGEFM_INLINE Floats add_to_exponent(const Floats& x, const Floats& power) {
  EDGEFM_EACH_LANE(
      bit_cast<float>(bit_cast<uint32_t>(x[i]) + (bit_cast<uint32_t>(power[i]) << 23U)));
}

// vmov transfers two integers to the FPU, but only to consecutive registers, which no asm
// constraint can express.
EDGEFM_INLINE void convert_pair(int32_t a, int32_t b, float& first, float& second) {
  __asm__("vmov s14, s15, %2, %3\n\tvcvt.f32.s32 %0, s14\n\tvcvt.f32.s32 %1, s15"
          : "=t"(first), "=t"(second)
          : "r"(a), "r"(b)
          : "s14", "s15");
}

EDGEFM_INLINE Floats convert(int32_t a, int32_t b, int32_t c, int32_t d) {
  Floats x;
  convert_pair(a, b, x.lanes[0], x.lanes[1]);
  convert_pair(c, d, x.lanes[2], x.lanes[3]);
  return x;
}

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  // Only rows with an odd number of factors can be less aligned.
  const bool is_aligned = __builtin_expect(reinterpret_cast<uintptr_t>(from) % 4 == 0, 1);
  Floats x;
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; i += 2) {
    const float halves = is_aligned ? load<float, 4>(from + 2 * i)
                                    : bit_cast<float>(load<uint32_t, 2>(from + 2 * i));
    __asm__("vcvtb.f32.f16 %0, %2\n\tvcvtt.f32.f16 %1, %2"
            : "=&t"(x.lanes[i]), "=t"(x.lanes[i + 1])
            : "t"(halves));
  }
  return x;
}

EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  const auto* bytes = reinterpret_cast<const int8_t*>(from);
  return convert(bytes[0], bytes[1], bytes[2], bytes[3]);
}

EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  const uint32_t nibbles = load<uint16_t>(from);
  const auto at = [&](uint32_t i) { return static_cast<int32_t>(nibbles << (28 - 4 * i)) >> 28; };
  return convert(at(0), at(1), at(2), at(3));
}

EDGEFM_INLINE Floats widen_int32(const int32_t* from) {
  EDGEFM_EACH_LANE(static_cast<float>(from[i]));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; ++i) {
    float converted = 0;
    // The instruction is defined for every float, which a cast is not.
    __asm__("vcvt.u32.f32 %0, %1" : "=t"(converted) : "t"(activations[i]));
    to[i] = static_cast<uint8_t>(bit_cast<uint32_t>(converted));
  }
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/dsp/item_dots.h"
#include "simd/dsp/layer_dots.h"
#include "simd/dsp/row_sums.h"
#include "simd/portable/ffm_entries.h"
