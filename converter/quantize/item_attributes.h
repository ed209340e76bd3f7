// An FFM item's vector has a part for each of its fields. Where many items share the entries of a
// field, such as a genre, the file holds them once and the item holds only their number.
#pragma once

#include <cstdint>
#include <vector>

#include "model/float_model.h"

namespace edgefm::quantize {

// As schemas/catalogue.fbs describes them.
struct ItemAttributes {
  std::vector<uint16_t> vector_fields;
  model::RowBatch rows;
  std::vector<uint16_t> ends;                  // one past each column's last row
  std::vector<std::vector<uint16_t>> columns;  // for each other field, each item's row
};

// The model must have a catalogue. Unless it is an FFM, the result is empty.
ItemAttributes find_attributes(const model::FloatModel& model);

}  // namespace edgefm::quantize
