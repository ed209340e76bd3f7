// The integer primitives of an MLP layer, other than its dot products, in plain C++. This file is
// the specification for every other back end's.
#pragma once

#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Kernels apply the built-in operators to these.
using IntVector = int32_t;
using UnsignedIntVector = uint32_t;
constexpr uint32_t kIntLanes = 1;

// The units that store_codes takes at once.
constexpr uint32_t kUnitStep = kMaxPassUnits;

EDGEFM_INLINE int32_t reduce_max_int(IntVector x) { return x; }

// Adds kVectors * kIntLanes signed bytes, each times `multiplier`, which is in [0, 2^15).
template <uint32_t kVectors>
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kVectors], const uint8_t* bytes,
                                    int32_t multiplier) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kVectors; ++i) {
    sums[i] =
        static_cast<int32_t>(static_cast<uint32_t>(sums[i]) +
                             static_cast<uint32_t>(format::load<int8_t>(bytes + i) * multiplier));
  }
}

// Returns x * gain / 2^15, rounded to nearest. `x` is in [0, 2^15), and `gain` in [0, 2^14).
EDGEFM_INLINE IntVector multiply_fraction(IntVector x, int32_t gain) {
#if defined(__ARM_FEATURE_DSP) && defined(EDGEFM_MICROCONTROLLER)
  __asm__("smmulr %0, %0, %1" : "+r"(x) : "r"(gain << 17));
  return x;
#else
  return (x * gain + (1 << 14)) >> 15;
#endif
}

// Stores kUnitStep values in [0, 127] as bytes.
EDGEFM_INLINE void store_codes(uint8_t* to, const IntVector (&codes)[kUnitStep]) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kUnitStep; ++i) to[i] = static_cast<uint8_t>(codes[i]);
}

// Multiplies 8 signed bytes by gain / 2^15, rounding to nearest. With kUnsignedInputs, adds 128.
EDGEFM_INLINE void rescale_bytes(uint8_t* to, const uint8_t* from, int16_t gain) {
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < 8; ++i)
    to[i] = static_cast<uint8_t>((format::load<int8_t>(from + i) * gain + (1 << 14)) >> 15);
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_operators.h"
