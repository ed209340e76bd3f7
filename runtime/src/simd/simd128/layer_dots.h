// An int8 layer's primitives on SIMD128. simd/portable/layer_dots.h and layer_ints.h specify them.
#pragma once

#include "layer_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kUnsignedInputs = false;
#define EDGEFM_LISTS_GROUPS
constexpr uint32_t kGroupStep = 2;
constexpr uint32_t kMaxPassUnits = 16;
constexpr uint32_t kMaxTableUnits = 32;
constexpr uint32_t kTilePassUnits = 0;  // the sums of one row fill x86's registers

// Each unit has two lanes, so that a load widens the weights at no cost.
template <uint32_t kUnits, bool kIsInTile = false>
class LayerDots {
 public:
  template <typename Groups>
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         Groups groups) {
    EDGEFM_UNROLL
    for (size_t j = 0; j < kGroupStep; ++j) {
      const Ints group =
          wasm_i16x8_extend_low_i8x16(wasm_v128_load32_splat(inputs + format::kGroupInputs * j));
      const uint8_t* const row = weights + groups[j] * stride;
      EDGEFM_UNROLL
      for (size_t v = 0; v < kUnits / 2; ++v) {
        sums_[v] =
            wasm_i32x4_add(sums_[v], wasm_i32x4_dot_i16x8(wasm_i16x8_load8x8(row + 8 * v), group));
      }
    }
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnits / 2; v += 2) {
      wasm_v128_store(dots + 2 * v,
                      wasm_i32x4_add(wasm_i32x4_shuffle(sums_[v], sums_[v + 1], 0, 2, 4, 6),
                                     wasm_i32x4_shuffle(sums_[v], sums_[v + 1], 1, 3, 5, 7)));
    }
  }

 private:
  Ints sums_[kUnits / 2] = {};
};

EDGEFM_INLINE int32_t reduce_max_int(IntVector x) {
  const Ints pairs = wasm_i32x4_max(x, wasm_i32x4_shuffle(x, x, 2, 3, 0, 1));
  return wasm_i32x4_max(pairs, wasm_i32x4_shuffle(pairs, pairs, 1, 0, 3, 2))[0];
}

template <uint32_t kVectors>
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kVectors], const uint8_t* bytes,
                                    int32_t multiplier) {
  const Ints low_halves = wasm_i32x4_splat(multiplier);
  EDGEFM_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    sums[v] = wasm_i32x4_add(
        sums[v], wasm_i32x4_dot_i16x8(widen_four_bytes(bytes + v * kLanes), low_halves));
  }
}

EDGEFM_INLINE IntVector multiply_fraction(IntVector x, int32_t gain) {
  return wasm_i16x8_q15mulr_sat(x, wasm_i32x4_splat(gain));
}

EDGEFM_INLINE void store_codes(uint8_t* to, const IntVector (&codes)[kUnitStep / kIntLanes]) {
  wasm_v128_store(to, wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(codes[0], codes[1]),
                                              wasm_i16x8_narrow_i32x4(codes[2], codes[3])));
}

EDGEFM_INLINE void rescale_bytes(uint8_t* to, const uint8_t* from, int16_t gain) {
  const Ints halves = wasm_i16x8_q15mulr_sat(wasm_i16x8_load8x8(from), wasm_i16x8_splat(gain));
  wasm_v128_store64_lane(to, wasm_i8x16_narrow_i16x8(halves, halves), 0);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
