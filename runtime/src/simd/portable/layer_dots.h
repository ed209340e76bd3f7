// The dot products of an int8 layer, in plain C++. This file is the specification for every other
// layer_dots.h.
#pragma once

#include "layer_layout.h"
#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Whether inputs are unsigned bytes instead of signed ones. Those that follow a ReLU are both.
constexpr bool kUnsignedInputs = false;
// The groups that `add` takes: 1, 2 or 4.
constexpr uint32_t kGroupStep = 1;
// The units whose sums fit in registers. With EDGEFM_SPECIALIZE, kTilePassUnits is the same for
// kTileRows rows at once, or 0 if rows gain nothing from sharing loads.
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
constexpr uint32_t kMaxPassUnits = 4;
#else
constexpr uint32_t kMaxPassUnits = 8;
#endif
// The same for add_scaled_bytes.
constexpr uint32_t kMaxTableUnits = kMaxPassUnits;

// If kIsInTile, other rows multiply the same weights in turn.
template <uint32_t kUnits, bool kIsInTile = false>
class LayerDots {
 public:
  // Adds kGroupStep groups of four consecutive `inputs`. The weights of group j are at
  // `weights + groups[j] * stride`, four for each unit in turn.
  template <typename Groups>
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         Groups groups) {
    weights += groups[0] * stride;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < format::kGroupInputs; ++i) {
      const int32_t input = format::load<int8_t>(inputs + i);  // NOLINT(*-signed-char-misuse)
      if (input == 0) continue;
      EDGEFM_UNROLL
      for (size_t unit = 0; unit < kUnits; ++unit)
        sums_[unit] += input * format::load<int8_t>(weights + format::kGroupInputs * unit + i);
    }
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (uint32_t unit = 0; unit < kUnits; ++unit) format::store<4>(dots + unit, sums_[unit]);
  }

 private:
  int32_t sums_[kUnits] = {};
};

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/portable/layer_ints.h"
