// The loops over an int8 layer's panels of units, and over the passes that registers hold.
#pragma once

#include <algorithm>
#include <type_traits>

#include "layer_layout.h"
#include "model/model_state.h"
#include "simd/common/tile_dots.h"

namespace edgefm::runtime::EDGEFM_ISA {

// A layer of at most this many units would spend more on listing groups than it saves.
constexpr uint32_t kMaxNarrowUnits = 32;

// The pointers are those of the first row.
struct Int8Operands {
  const uint8_t* inputs;
  int32_t* dots;
  // If the inputs follow a ReLU, 4 * `input_count` bytes for a GroupList. Otherwise null.
  uint32_t* list;
  uint32_t input_count;  // both counts are multiples of kBlock
  uint32_t unit_count;
};

// The weights of up to kPanelUnits units, and their dot products.
struct Panel {
  const uint8_t* weights;
  size_t stride;  // from one group to the next
  int32_t* dots;
  const int32_t* dots_end;
};

// Calls body(panel) for each panel that holds some of the first `operands.unit_count` units.
template <typename Body>
EDGEFM_INLINE void for_each_panel(const ModelState& model, const format::Layer& layer,
                                  const Int8Operands& operands, const Body& body) {
  const uint8_t* weights = model.at<uint8_t>(layer.weights());
  int32_t* dots = operands.dots;
  uint32_t stored_count = format::padded(layer.outputs());
  for (uint32_t count = operands.unit_count;; count -= format::kPanelUnits) {
    body(Panel{weights, format::compute_group_stride(stored_count), dots,
               dots + std::min(count, format::kPanelUnits)});
    if (count <= format::kPanelUnits) break;
    weights += format::compute_panel_size(layer);
    dots += format::kPanelUnits;
    stored_count -= format::kPanelUnits;
  }
}

// Calls body(unit count as a constant, weights, dots) for passes of kUnits units, and then for the
// remainder with kUnits / 2.
template <uint32_t kUnits, typename Body>
EDGEFM_INLINE void for_each_pass(Panel panel, const Body& body) {
  constexpr bool kIsWholePanel = kUnits == format::kPanelUnits;
  while (kUnits <= format::kBlock ? panel.dots != panel.dots_end
                                  : panel.dots_end - panel.dots >= ptrdiff_t{kUnits}) {
    body(std::integral_constant<uint32_t, kUnits>(), panel.weights, panel.dots);
    if (kIsWholePanel) return;
    panel.dots += kUnits;
    panel.weights += size_t{kUnits} * format::kGroupInputs;
  }
  if constexpr (kUnits > format::kBlock) for_each_pass<kUnits / 2>(panel, body);
}

EDGEFM_INLINE Panel offset_panel(const Panel& panel, uint32_t row, size_t row_bytes) {
  return {panel.weights, panel.stride, offset_by_rows(panel.dots, row, row_bytes),
          offset_by_rows(panel.dots_end, row, row_bytes)};
}

}  // namespace edgefm::runtime::EDGEFM_ISA
