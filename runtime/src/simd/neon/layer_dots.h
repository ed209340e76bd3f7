// An int8 layer's primitives on NEON. simd/portable/layer_dots.h and layer_ints.h specify them.
#pragma once

#include "layer_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kUnsignedInputs = false;
#define EDGEFM_LISTS_GROUPS
#ifdef __aarch64__
constexpr uint32_t kMaxTableUnits = 64;
#else
constexpr uint32_t kMaxTableUnits = 32;
#endif

// Returns `weights + offset`. GCC would otherwise add the offset again for each load.
EDGEFM_INLINE const uint8_t* offset_weights(const uint8_t* weights, size_t offset) {
  weights += offset;
  __asm__("" : "+r"(weights));
  return weights;
}

// The weights of 8 units for one group.
EDGEFM_INLINE int8x16x2_t load_weight_pair(const uint8_t* from) {
#if defined(__aarch64__) && !defined(__clang__)
  // GCC would load each half just before its use, into the same register.
  int8x16_t low;
  int8x16_t high;
  __asm__("ldp %q0, %q1, %2"
          : "=w"(low), "=w"(high)
          : "Ump"(*reinterpret_cast<const uint64_t*>(from)));
  return {{low, high}};
#else
  return {{load_bytes(from), load_bytes(from + 16)}};
#endif
}

#ifdef __ARM_FEATURE_DOTPROD

constexpr uint32_t kGroupStep = 4;
constexpr uint32_t kMaxPassUnits = 64;
constexpr uint32_t kTilePassUnits = 16;

template <uint32_t kUnits, bool kIsInTile = false>
class LayerDots {
 public:
  template <typename Groups>
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         Groups groups) {
    const int8x16_t bytes = load_bytes(inputs);
    add_group<0>(bytes, offset_weights(weights, groups[0] * stride));
    add_group<1>(bytes, offset_weights(weights, groups[1] * stride));
    add_group<2>(bytes, offset_weights(weights, groups[2] * stride));
    add_group<3>(bytes, offset_weights(weights, groups[3] * stride));
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnits / kLanes; ++v) format::store(dots + v * kLanes, sums_[v]);
  }

 private:
  template <int kLane>
  EDGEFM_INLINE void add_group(int8x16_t inputs, const uint8_t* weights) {
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnits / kLanes; v += 4) {
      if constexpr (kIsInTile) {
        // The rows of a tile share these loads, which they could not in assembly.
        EDGEFM_UNROLL
        for (size_t i = 0; i < 4; ++i)
          sums_[i] = vdotq_laneq_s32(sums_[i], load_bytes(weights + 16 * i), inputs, kLane);
        // Prevents GCC from ordering each sum's four dependent instructions back to back.
        __asm__ volatile("" : "+w"(sums_[0]), "+w"(sums_[1]), "+w"(sums_[2]), "+w"(sums_[3]));
      } else {
        // With the intrinsic of this load, GCC 12 spills the sums.
        Ints sums[4] = {sums_[v], sums_[v + 1], sums_[v + 2], sums_[v + 3]};
        __asm__ volatile(
            "ld1 {v28.16b-v31.16b}, [%4], #64\n\t"
            "sdot %0.4s, v28.16b, %5.4b[%c6]\n\tsdot %1.4s, v29.16b, %5.4b[%c6]\n\t"
            "sdot %2.4s, v30.16b, %5.4b[%c6]\n\tsdot %3.4s, v31.16b, %5.4b[%c6]"
            : "+w"(sums[0]), "+w"(sums[1]), "+w"(sums[2]), "+w"(sums[3]), "+r"(weights)
            : "w"(inputs), "i"(kLane)
            : "v28", "v29", "v30", "v31");
        EDGEFM_UNROLL
        for (size_t i = 0; i < 4; ++i) sums_[v + i] = sums[i];
      }
    }
  }

  Ints sums_[kUnits / kLanes] = {};
};

#else

constexpr uint32_t kGroupStep = 2;
#ifdef __aarch64__
constexpr uint32_t kMaxPassUnits = 32;
#else
constexpr uint32_t kMaxPassUnits = 16;
#endif
constexpr uint32_t kTilePassUnits = 0;  // the sums of one row fill the registers

// Each unit has two lanes. Weights are within +-127, so two groups' products fit 16 bits.
template <uint32_t kUnits, bool kIsInTile = false>
class LayerDots {
 public:
  template <typename Groups>
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         Groups groups) {
    const int8x16_t first = vreinterpretq_s8_s32(vdupq_n_s32(load<int32_t, 4>(inputs)));
    const int8x16_t second = vreinterpretq_s8_s32(vdupq_n_s32(load<int32_t, 4>(inputs + 4)));
    const uint8_t* const first_weights = offset_weights(weights, groups[0] * stride);
    const uint8_t* const second_weights = offset_weights(weights, groups[1] * stride);
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnits / kLanes; v += 2) {
      const int8x16x2_t a = load_weight_pair(first_weights + 16 * v);
      const int8x16x2_t b = load_weight_pair(second_weights + 16 * v);
      EDGEFM_UNROLL
      for (size_t i = 0; i < 2; ++i) {
        Ints* const sums = sums_ + 2 * (v + i);
        sums[0] = vpadalq_s16(sums[0], vmlal_s8(vmull_s8(vget_low_s8(a.val[i]), vget_low_s8(first)),
                                                vget_low_s8(b.val[i]), vget_low_s8(second)));
        sums[1] = vpadalq_s16(sums[1],
                              add_high_products(high_products(a.val[i], first), b.val[i], second));
      }
    }
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnits / kLanes; ++v)
      vst1q_s32(dots + v * kLanes, add_pairs(sums_[2 * v], sums_[2 * v + 1]));
  }

 private:
  Ints sums_[2 * kUnits / kLanes] = {};
};

#endif

EDGEFM_INLINE int32_t reduce_max_int(IntVector x) {
  const auto lanes = reinterpret_cast<Ints>(x);
#ifdef __aarch64__
  return vmaxvq_s32(lanes);
#else
  const int32x2_t pairs = vpmax_s32(vget_low_s32(lanes), vget_high_s32(lanes));
  return vget_lane_s32(vpmax_s32(pairs, pairs), 0);
#endif
}

// Adds the high half of `halves`, times the first lane of `factor`.
EDGEFM_INLINE Ints add_scaled_high_halves(Ints sums, int16x8_t halves, int16x4_t factor) {
#ifdef __aarch64__
  return vmlal_high_lane_s16(sums, halves, factor, 0);
#else
  return vmlal_lane_s16(sums, vget_high_s16(halves), factor, 0);
#endif
}

template <uint32_t kVectors>
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kVectors], const uint8_t* bytes,
                                    int32_t multiplier) {
  const int16x4_t factor = vcreate_s16(static_cast<uint32_t>(multiplier));
  bytes = offset_weights(bytes, 0);
  EDGEFM_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    const int8x16_t row = load_bytes(bytes + v / 4 * 16);
    const int16x8_t halves = vmovl_s8(v % 4 < 2 ? vget_low_s8(row) : vget_high_s8(row));
    const auto sum = reinterpret_cast<Ints>(sums[v]);
    sums[v] = reinterpret_cast<IntVector>(v % 2 == 0
                                              ? vmlal_lane_s16(sum, vget_low_s16(halves), factor, 0)
                                              : add_scaled_high_halves(sum, halves, factor));
  }
}

EDGEFM_INLINE IntVector multiply_fraction(IntVector x, int32_t gain) {
  return reinterpret_cast<IntVector>(vqrdmulhq_n_s32(reinterpret_cast<Ints>(x), gain << 16));
}

EDGEFM_INLINE void store_codes(uint8_t* to, const IntVector (&codes)[kUnitStep / kIntLanes]) {
  const auto narrow = [&](size_t v) EDGEFM_INLINE_LAMBDA {
    return vreinterpretq_u8_u16(vuzpq_u16(reinterpret_cast<uint16x8_t>(codes[v]),
                                          reinterpret_cast<uint16x8_t>(codes[v + 1]))
                                    .val[0]);
  };
  vst1q_u8(to, vuzpq_u8(narrow(0), narrow(2)).val[0]);
}

EDGEFM_INLINE void rescale_bytes(uint8_t* to, const uint8_t* from, int16_t gain) {
  const int16x8_t halves =
      vqrdmulhq_s16(vmovl_s8(vreinterpret_s8_u8(vld1_u8(from))), vdupq_n_s16(gain));
  vst1_u8(to, vreinterpret_u8_s8(vmovn_s16(halves)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
