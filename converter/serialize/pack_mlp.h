#pragma once

#include <cstdint>
#include <vector>

#include "quantize/lower_mlp.h"
#include "serialize/table_formats.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {

// Empty for a model without an MLP.
struct PackedMlp {
  // Its first-layer tables are divided by that layer's scales.
  quantize::LoweredMlp lowered;
  std::vector<format::Layer> layers;
  uint32_t head = 0;
};

PackedMlp pack_mlp(const model::FloatModel& model, const TableFormats& formats,
                   WeightsLayout& layout);

}  // namespace edgefm::serialize
