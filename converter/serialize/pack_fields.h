#pragma once

#include <vector>

#include "quantize/lower_mlp.h"
#include "serialize/pack_table.h"
#include "serialize/table_formats.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {

// The source of the `rows` of field `index`, which has factors.
TableSource make_factor_source(const model::FloatModel& model, const TableFormats& formats,
                               uint32_t index);

// `mlp` has its first-layer tables divided by that layer's scales, and must live until `layout` is
// written.
std::vector<format::Field> pack_fields(const model::FloatModel& model, const TableFormats& formats,
                                       const quantize::LoweredMlp& mlp, WeightsLayout& layout);

}  // namespace edgefm::serialize
