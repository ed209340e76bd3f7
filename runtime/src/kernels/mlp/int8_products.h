// Multiplies rows of quantized inputs by an int8 layer's weights, and skips the groups of inputs
// that ReLU zeroed. The sums are exact, so they do not depend on the batch or the instruction set.
#pragma once

#include "kernels/embedding/lookup_generic.h"
#include "kernels/mlp/panels.h"

#ifdef EDGEFM_LISTS_GROUPS
#include "kernels/mlp/listed_groups.h"
#endif

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kHasIntVectors = kIntLanes > 1;

#ifndef EDGEFM_HAS_PANEL_PRODUCT
// For kRows rows whose inputs and dot products lie `row_bytes` apart.
template <uint32_t kMaxUnits, uint32_t kRows>
EDGEFM_INLINE void multiply_all_groups(const uint8_t* first_input, const uint8_t* inputs_end,
                                       const Panel& panel, size_t row_bytes) {
  for_each_pass<kMaxUnits>(
      panel, [&](auto units, const uint8_t* weights, int32_t* dots) EDGEFM_INLINE_LAMBDA {
        TileDots<decltype(units)::value, kRows> sums;
        const uint8_t* inputs = first_input;
        do {
          sums.add(inputs, row_bytes, weights, panel.stride);
          weights += kGroupStep * panel.stride;
        } while ((inputs += size_t{kGroupStep} * format::kGroupInputs) != inputs_end);
        sums.store(dots, row_bytes);
      });
}
#endif

// For one row of at least one input. The arguments are scalars, to be passed in registers.
EDGEFM_SHARED void multiply_panel(const uint8_t* inputs, const uint8_t* inputs_end,
                                  const uint8_t* weights, size_t stride, int32_t* dots,
                                  const int32_t* dots_end) {
#ifdef EDGEFM_HAS_PANEL_PRODUCT
  multiply_panel_groups(inputs, inputs_end, weights, stride, dots, dots_end);
#else
  multiply_all_groups<kMaxPassUnits, 1>(inputs, inputs_end, {weights, stride, dots, dots_end}, 0);
#endif
}

EDGEFM_INLINE void multiply_dense_row(const Int8Operands& operands, const Panel& panel) {
  multiply_panel(operands.inputs, operands.inputs + operands.input_count, panel.weights,
                 panel.stride, panel.dots, panel.dots_end);
}

// For one row of any layer.
EDGEFM_SHARED void multiply_int8(const ModelState& model, const format::Layer& layer,
                                 const Int8Operands& operands) {
#ifdef EDGEFM_LISTS_GROUPS
  if (can_list_groups(operands)) {
    list_groups(operands, 0, 0);
    return multiply_listed_rows(model, layer, operands, 1, 0);
  }
#endif
  if (EDGEFM_UNLIKELY(operands.input_count == 0))
    return fill_zeros(reinterpret_cast<float*>(operands.dots), operands.unit_count);
  for_each_panel(model, layer, operands, [&](const Panel& panel) EDGEFM_INLINE_LAMBDA {
    multiply_dense_row(operands, panel);
  });
}

#ifdef EDGEFM_SPECIALIZE
// For `row_count` rows whose operands lie `row_bytes` apart.
inline __attribute__((noinline)) void multiply_int8(const ModelState& model,
                                                    const format::Layer& layer,
                                                    const Int8Operands& operands,
                                                    uint32_t row_count, size_t row_bytes) {
  constexpr bool kHasTiles = kTilePassUnits != 0;
  if (can_list_groups(operands)) {
    uint32_t group_count = 0;
    for (uint32_t row = 0; row < row_count; ++row)
      group_count += list_groups(operands, row, row_bytes);
    // A tile shares each load of weights, and so is faster unless a quarter of the groups are zero.
    if (!kHasTiles || 4 * format::kGroupInputs * group_count < 3 * row_count * operands.input_count)
      return multiply_listed_rows(model, layer, operands, row_count, row_bytes);
  }
  for_each_panel(model, layer, operands, [&](const Panel& panel) EDGEFM_INLINE_LAMBDA {
    for (uint32_t row = 0; row != row_count;) {
      const uint8_t* const inputs = offset_by_rows(operands.inputs, row, row_bytes);
      const Panel own = offset_panel(panel, row, row_bytes);
      if (EDGEFM_UNLIKELY(operands.input_count == 0)) {
        fill_zeros(reinterpret_cast<float*>(own.dots),
                   static_cast<uint32_t>(own.dots_end - own.dots));
      } else if (kHasTiles && row_count - row >= kTileRows) {
        multiply_all_groups<kHasTiles ? kTilePassUnits : format::kBlock, kTileRows>(
            inputs, inputs + operands.input_count, own, row_bytes);
        row += kTileRows - 1;
      } else {
        multiply_panel(inputs, inputs + operands.input_count, own.weights, own.stride, own.dots,
                       own.dots_end);
      }
      ++row;
    }
  });
}
#endif

template <bool kBatch>
EDGEFM_INLINE void multiply_int8_rows(const ModelState& model, const format::Layer& layer,
                                      const Int8Operands& operands,
                                      [[maybe_unused]] uint32_t row_count,
                                      [[maybe_unused]] size_t row_bytes) {
#ifdef EDGEFM_SPECIALIZE
  if constexpr (kBatch)
    return multiply_int8(model, layer, Int8Operands(operands), row_count, row_bytes);
#endif
  // In a narrow layer, the loop over panels would take a tenth of the instructions.
  if (layer.outputs() <= kMaxNarrowUnits && operands.input_count != 0) {
    return multiply_dense_row(
        operands, {model.at<uint8_t>(layer.weights()),
                   size_t{format::kGroupInputs} * format::padded(layer.outputs()), operands.dots,
                   operands.dots + operands.unit_count});
  }
  // A copy, so that the caller's operands stay in registers.
  if constexpr (kHasIntVectors) return multiply_int8(model, layer, Int8Operands(operands));
  multiply_int8(model, layer, operands);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
