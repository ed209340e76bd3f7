// The rules for a Layer's weights that writer and reader share.
#pragma once

#include "bits.h"
#include "format.h"

namespace edgefm::format {

// An Int8 layer stores each unit's weights for a group of this many inputs together.
constexpr uint32_t kGroupInputs = 4;
// The weights of a panel of this many units are contiguous, so that a batch keeps them in cache.
constexpr uint32_t kPanelUnits = 64;

// The bytes of each panel but the last.
EDGEFM_INLINE uint32_t compute_panel_size(const Layer& layer) {
  return kPanelUnits * padded(layer.inputs());
}

// The bytes from one group to the next, in a panel that starts `unit_count` units before the end of
// the padded layer.
EDGEFM_INLINE uint32_t compute_group_stride(uint32_t unit_count) {
  return kGroupInputs * (unit_count < kPanelUnits ? unit_count : kPanelUnits);
}

// The index of one weight among a layer's stored numbers.
inline uint32_t compute_weight_index(const Layer& layer, uint32_t unit, uint32_t input) {
  if (layer.precision() != Precision::Int8) return input * padded(layer.outputs()) + unit;
  const uint32_t panel = unit / kPanelUnits;
  const uint32_t stride = compute_group_stride(padded(layer.outputs()) - panel * kPanelUnits);
  return panel * compute_panel_size(layer) + input / kGroupInputs * stride +
         unit % kPanelUnits * kGroupInputs + input % kGroupInputs;
}

// What an MLP over fixed-point embeddings needs to score a one-hot row in integers. Each of its
// layers is Int8, is followed by ReLU, and has one scale for all units. This takes the position of
// the unit array kUnitA, and is followed by an int32 bias for each unit, padded.
struct __attribute__((may_alias)) IntegerLayer {
  // The value of an integer bias of 1. Biases fit 16 bits, except in the first layer.
  float bias_unit;
  // 1 / the layer's scale. In the first layer it is 1 / `bias_unit`, and that is the scale times
  // FixedPointUnits::factor.
  float inverse_scale;
  // A positive multiple of kBlock. Later units are zero for every row of one id in each field.
  uint32_t live_unit_count;
  uint32_t unused;

  __attribute__((always_inline)) const int32_t* get_biases() const {
    return reinterpret_cast<const int32_t*>(this + 1);
  }
};

__attribute__((always_inline)) inline const IntegerLayer& get_integer_layer(const uint8_t* weights,
                                                                            const Layer& layer) {
  return *reinterpret_cast<const IntegerLayer*>(weights + layer.units() +
                                                sizeof(float) * kUnitA * padded(layer.outputs()));
}

}  // namespace edgefm::format
