// The weight arrays of binary models, which are interleaved with padding and optimizer state.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_file.h"
#include "model/matrix.h"

namespace edgefm::importers {

// float32 [features][fields][padded / lane][planes][lane], with the weights in plane 0.
struct WeightArray {
  uint32_t features = 0;
  uint32_t fields = 1;
  uint32_t k = 1;
  uint32_t lane = 1;
  uint32_t planes = 1;

  uint64_t get_padded_k() const { return (uint64_t{k} + lane - 1) / lane * lane; }
  uint64_t floats_per_vector() const { return get_padded_k() * planes; }
  // Requires a shape that find_shape_error() accepts; otherwise the product may overflow.
  uint64_t float_count() const { return uint64_t{features} * fields * floats_per_vector(); }
};

// The reason that this shape is invalid, or nullopt. In a valid shape no product of these
// overflows.
std::optional<std::string> find_shape_error(uint64_t features, uint64_t fields, uint64_t k);

// Streams the array into a row of [fields][k] for each feature. Padding that holds weights counts
// towards k. The caller has checked the shape against the file's size.
model::Matrix read_weight_array(io::InputFile& file, const WeightArray& array);

// Loads the integer at `offset`, or returns 0 if it extends past the end of `bytes`.
template <typename Integer>
Integer load_integer(std::string_view bytes, size_t offset) {
  Integer value = 0;
  if (offset + sizeof(value) <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof(value));
  return value;
}

}  // namespace edgefm::importers
