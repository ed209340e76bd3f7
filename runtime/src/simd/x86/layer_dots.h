// An int8 layer's primitives at any x86 vector width. simd/portable/layer_dots.h and layer_ints.h
// specify them.
#pragma once

#include "layer_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kUnsignedInputs = true;
#define EDGEFM_LISTS_GROUPS
constexpr uint32_t kGroupStep = 2;
constexpr uint32_t kMaxPassUnits = kLanes == 4 ? 32 : 64;
constexpr uint32_t kMaxTableUnits = kMaxPassUnits;
// Without VNNI the multiplications take longer than the loads that a tile would share.
constexpr uint32_t kTilePassUnits = kHasVnni ? 4 * kLanes : 0;

template <uint32_t kUnits, bool kIsInTile = false>
class LayerDots {
 public:
  template <typename Groups>
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         Groups groups) {
    EDGEFM_UNROLL
    for (size_t j = 0; j < kGroupStep; ++j) {
      const Ints group = EDGEFM_X86(set1_epi32)(load<int32_t>(inputs + format::kGroupInputs * j));
      const uint8_t* const row = weights + groups[j] * stride;
      EDGEFM_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        Ints& sums = sums_[j % kChains][v];
        sums = add_products(sums, group, load<Ints>(row + v * sizeof(Ints)));
        // Prevents GCC from reassociating the sums, which then spill.
        if constexpr (!kHasVnni) __asm__("" : "+v"(sums));
      }
    }
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      format::store(
          dots + v * kLanes,
          kChains == 1 ? sums_[0][v] : EDGEFM_X86(add_epi32)(sums_[0][v], sums_[kChains - 1][v]));
    }
  }

 private:
  static constexpr size_t kVectors = kUnits / kLanes;
  // A second chain hides the latency of vpdpbusd where there are few vectors.
  static constexpr size_t kChains = kHasVnni && kVectors <= 2 ? 2 : 1;

  Ints sums_[kChains][kVectors] = {};
};

EDGEFM_INLINE int32_t reduce_max_int(IntVector x) {
  __m128i quarters[kLanes / 4];
  __builtin_memcpy(quarters, &x, sizeof(x));
  __m128i best = quarters[0];
  EDGEFM_UNROLL
  for (uint32_t i = 1; i < kLanes / 4; ++i) best = _mm_max_epi32(best, quarters[i]);
  best = _mm_max_epi32(best, _mm_shuffle_epi32(best, 0x4E));
  return _mm_cvtsi128_si32(_mm_max_epi32(best, _mm_shuffle_epi32(best, 0xB1)));
}

template <uint32_t kVectors>
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kVectors], const uint8_t* bytes,
                                    int32_t multiplier) {
  const Ints low_halves = EDGEFM_X86(set1_epi32)(multiplier);
  EDGEFM_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    const Ints row = EDGEFM_X86(cvtepi8_epi32)(load_quarter_vector(bytes + v * kLanes));
    sums[v] = reinterpret_cast<IntVector>(EDGEFM_X86(add_epi32)(
        reinterpret_cast<Ints>(sums[v]), EDGEFM_X86(madd_epi16)(row, low_halves)));
  }
}

EDGEFM_INLINE IntVector multiply_fraction(IntVector x, int32_t gain) {
  return reinterpret_cast<IntVector>(
      EDGEFM_X86(mulhrs_epi16)(reinterpret_cast<Ints>(x), EDGEFM_X86(set1_epi32)(gain)));
}

EDGEFM_INLINE void store_codes(uint8_t* to, const IntVector (&codes)[kUnitStep / kIntLanes]) {
  format::store(to, narrow_to_bytes(codes));
}

EDGEFM_INLINE void rescale_bytes(uint8_t* to, const uint8_t* from, int16_t gain) {
  const __m128i halves =
      _mm_mulhrs_epi16(_mm_cvtepi8_epi16(_mm_loadu_si64(from)), _mm_set1_epi16(gain));
  _mm_storeu_si64(to, _mm_xor_si128(_mm_packs_epi16(halves, halves), _mm_set1_epi8(-128)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
