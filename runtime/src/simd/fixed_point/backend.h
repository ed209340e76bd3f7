// The vector primitives in integer instructions, for cores without an FPU such as Cortex-M0, M3
// and RISC-V RV32IMC. simd/portable/backend.h specifies them.
#pragma once

// This must be the first include: it sets optimization options.
#include "simd/cortex_m/compiler_options.h"

#include <algorithm>
#include <cstdint>

#include "simd/common/each_lane.h"
#include "simd/fixed_point/scaled_integer.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr uint32_t kLanes = 4;
constexpr uint32_t kMaxVectors = 2;
constexpr uint32_t kTileRows = 1;
constexpr bool kSpecialize = false;

using format::bit_cast;
using format::load;

// A value in both unpacked and IEEE 754 form. Dead code elimination removes the form that is not
// read, so a chain of operations rounds only at its store, and a comparison unpacks nothing. Lanes
// have separate exponents, because lanes past the end of a row hold arbitrary values. The alignment
// makes the size a power of two, which kernels use as the alignment of arrays.
struct alignas(8) Lane {
  Scaled scaled;
  int32_t bits;
};

EDGEFM_INLINE Lane make_lane_from_bits(int32_t bits) { return {unpack_float(bits), bits}; }
EDGEFM_INLINE Lane make_lane_from_float(float x) {
  return make_lane_from_bits(bit_cast<int32_t>(x));
}
EDGEFM_INLINE Lane make_lane_from_scaled(Scaled x) { return {x, pack_float(x)}; }
EDGEFM_INLINE Lane make_lane_normalized(Scaled x) { return {normalize(x), pack_float(x)}; }
EDGEFM_INLINE float to_float(int32_t bits) { return bit_cast<float>(bits); }

// Float bits compare as signed integers do, in reverse if both are negative.
EDGEFM_INLINE int32_t select_min(int32_t a, int32_t b) {
  return (a & b) < 0 ? std::max(a, b) : std::min(a, b);
}
EDGEFM_INLINE int32_t select_max(int32_t a, int32_t b) {
  return (a & b) < 0 ? std::min(a, b) : std::max(a, b);
}

struct Floats {
  Lane lanes[kLanes];
  EDGEFM_INLINE Scaled operator[](uint32_t lane) const { return lanes[lane].scaled; }
  EDGEFM_INLINE int32_t bits(uint32_t lane) const { return lanes[lane].bits; }
};

EDGEFM_INLINE Floats splat(float x) { EDGEFM_EACH_LANE(make_lane_from_float(x)); }
// edgefm_open has checked that stored floats are aligned, as Cortex-M0 requires.
EDGEFM_INLINE Floats load_floats(const void* from) {
  EDGEFM_EACH_LANE(make_lane_from_float(static_cast<const float*>(from)[i]));
}
EDGEFM_INLINE void store_floats(float* to, const Floats& x) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; ++i) to[i] = to_float(x.bits(i));
}

EDGEFM_INLINE Floats add(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_normalized(add_unnormalized(a[i], b[i])));
}
EDGEFM_INLINE Floats mul(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_from_scaled(multiply_scaled(a[i], b[i])));
}
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  EDGEFM_EACH_LANE(make_lane_normalized(add_unnormalized(multiply_scaled(a[i], b[i]), c[i])));
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return a * b + c; }

// These two are rare. The exponential function also relies on `sub` taking rounded operands.
EDGEFM_INLINE Floats sub(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_from_float(to_float(a.bits(i)) - to_float(b.bits(i))));
}
EDGEFM_INLINE Floats div(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_from_float(to_float(a.bits(i)) / to_float(b.bits(i))));
}

EDGEFM_INLINE Floats min(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_from_bits(select_min(a.bits(i), b.bits(i))));
}
EDGEFM_INLINE Floats max(const Floats& a, const Floats& b) {
  EDGEFM_EACH_LANE(make_lane_from_bits(select_max(a.bits(i), b.bits(i))));
}
EDGEFM_INLINE float sum(const Floats& x) {
  return to_float(pack_float(add_unnormalized(normalize(add_unnormalized(x[0], x[1])),
                                              normalize(add_unnormalized(x[2], x[3])))));
}
EDGEFM_INLINE float reduce_min(const Floats& x) {
  return to_float(select_min(select_min(x.bits(0), x.bits(1)), select_min(x.bits(2), x.bits(3))));
}
EDGEFM_INLINE float reduce_max(const Floats& x) {
  return to_float(select_max(select_max(x.bits(0), x.bits(1)), select_max(x.bits(2), x.bits(3))));
}

EDGEFM_INLINE Floats keep_first_lanes(const Floats& x, uint32_t count) {
  if (__builtin_expect(count >= kLanes, 1)) return x;
  EDGEFM_EACH_LANE(i < count ? x.lanes[i] : Lane{});
}

EDGEFM_INLINE Floats add_to_exponent(const Floats& x, const Floats& power) {
  EDGEFM_EACH_LANE(make_lane_from_bits(static_cast<int32_t>(
      static_cast<uint32_t>(x.bits(i)) + (static_cast<uint32_t>(power.bits(i)) << 23U))));
}

EDGEFM_INLINE Floats widen_f16(const uint8_t* from) {
  EDGEFM_EACH_LANE(
      make_lane_from_float(format::load_stored_factor(format::Precision::F16, from, i)));
}
// A row's largest value uses the integer's full range, so the mantissas need no normalization.
EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  EDGEFM_EACH_LANE(
      make_lane_from_scaled({shift_left(load<int8_t>(from + i), 23), kUnitExponent - 23}));
}
EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  EDGEFM_EACH_LANE(
      make_lane_from_scaled({shift_left(format::load_nibble(from, i), 27), kUnitExponent - 27}));
}
EDGEFM_INLINE Floats widen_int32(const int32_t* from) {
  EDGEFM_EACH_LANE(make_lane_normalized({from[i], kUnitExponent}));
}

EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kLanes; ++i) {
    to[i] = static_cast<uint8_t>(
        shift_right(activations[i].mantissa, kUnitExponent - activations[i].exponent));
  }
}

#ifndef __ARM_FEATURE_DSP
EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  const auto at = [&](uint32_t shift) EDGEFM_INLINE_LAMBDA {
    return static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  };
  return at(0) + at(8) + at(16) + at(24);
}
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA

// A Cortex-M4 or M33 has the DSP extension even where it has no FPU, or the build does not use it.
#ifdef __ARM_FEATURE_DSP
#include "simd/cortex_m/dsp_bytes.h"
#include "simd/dsp/item_dots.h"
#include "simd/dsp/layer_dots.h"
#include "simd/dsp/row_sums.h"
#else
#include "simd/portable/item_dots.h"
#include "simd/portable/layer_dots.h"
#include "simd/portable/row_sums.h"
#endif
#include "simd/portable/ffm_entries.h"
