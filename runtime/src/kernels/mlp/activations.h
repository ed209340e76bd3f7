// Activation functions other than ReLU, which the layer applies itself.
#pragma once

#include "kernels/common/elements.h"
#include "kernels/common/stored_values.h"
#include "model/model_state.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Softmax and Dice are rare, so they are not vectorized.
inline void apply_softmax_or_dice(format::Activation activation, const float* units, uint32_t width,
                                  float* x) {
  const size_t stride = format::padded(width);
  float max_input = x[0];
  float mean = 0;
  for (uint32_t i = 0; i < width; ++i) {
    max_input = max(max_input, x[i]);
    mean += x[i] / static_cast<float>(width);
  }
  float total = 0;
  for (uint32_t i = 0; i < width; ++i) {
    if (activation == format::Activation::Softmax)
      total += x[i] = compute_negative_exp(max_input - x[i]);
    if (activation == format::Activation::LayerDice) total += (x[i] - mean) * (x[i] - mean) + 1e-3F;
  }
  const float inverse_deviation =
      activation == format::Activation::LayerDice ? inverse_sqrt(total) : 0;
  for (uint32_t i = 0; i < width; ++i) {
    if (activation == format::Activation::Softmax) {
      x[i] /= total;
      continue;
    }
    const bool is_dice = activation == format::Activation::Dice;
    const float gate = sigmoid(is_dice ? mul_add(units[format::kUnitB * stride + i], x[i],
                                                 units[format::kUnitC * stride + i])
                                       : (x[i] - mean) * inverse_deviation);
    x[i] *= mul_add(units[format::kUnitA * stride + i], 1 - gate, gate);
  }
}

inline __attribute__((noinline)) void activate(const format::Layer& layer, const float* units,
                                               float* x) {
  const format::Activation activation = layer.activation();
  const uint32_t width = layer.outputs();
  if (activation == format::Activation::Leaky) {
    const float* slopes = units + size_t{format::kUnitA} * format::padded(width);
    const Elements zero = constant<Elements>(0);
    for (uint32_t d = 0; d < width; d += kElementCount) {
      const Elements v = load_elements(x + d);
      store_floats(x + d, mul_add(min(v, zero), load_elements(slopes + d), max(v, zero)));
    }
  }
  if constexpr (is_part_enabled(EDGEFM_PART_ACTIVATIONS)) {
    if (activation == format::Activation::Sigmoid || activation == format::Activation::Tanh) {
      // tanh x = 2 sigmoid(2 x) - 1
      const float gain = activation == format::Activation::Tanh ? 2 : 1;
      for (uint32_t d = 0; d < width; d += kLanes) {
        const Floats outputs =
            mul_add(sigmoid(mul(load_floats(x + d), splat(gain))), splat(gain), splat(1 - gain));
        store_floats(x + d, keep_first_lanes(outputs, count_valid_lanes(width, d)));
      }
    }
    if (activation >= format::Activation::Softmax)
      apply_softmax_or_dice(activation, units, width, x);
  }
}

}  // namespace edgefm::runtime::EDGEFM_ISA
