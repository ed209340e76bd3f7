// Which bytes belong to a table row or to a layer, for code that copies them.
#pragma once

#include "format.h"
#include "layer_layout.h"

namespace edgefm::format {

// A row is `table.stride()` bytes, which start this far before its factors.
inline uint32_t count_header_bytes(const Table& table) {
  return table.fixed_point() ? kFixedPointHeaderBytes
                             : count_row_header_bytes(table.precision(), table.width());
}

// At most this many bytes before a row are the low bytes of its shortened floats.
inline uint32_t count_borrowed_bytes(const Table& table) {
  return table.fixed_point() || table.precision() == Precision::F32 ? 0 : 3;
}

inline uint64_t count_layer_weight_bytes(const Layer& layer) {
  return uint64_t{padded(layer.outputs())} *
         count_factor_bytes(layer.precision(), padded(layer.inputs()));
}

// `is_integer` if the model's rows are fixed-point.
inline uint64_t count_layer_unit_bytes(const Layer& layer, bool is_integer) {
  const uint64_t array_size = uint64_t{padded(layer.outputs())} * sizeof(float);
  return is_integer ? (kUnitA + 1) * array_size + sizeof(IntegerLayer)
                    : count_unit_arrays(layer.activation()) * array_size;
}

}  // namespace edgefm::format
