// Whether a catalogue can read its items from an embedding table.
#pragma once

#include <cstdint>
#include <optional>

#include "model/float_model.h"

namespace edgefm::model {

// Returns the index in `model.fields` of the field whose rows are the catalogue's items. Returns
// nullopt unless the model is an FM without normalization, and each item is one known id, of value
// 1, in one category field.
std::optional<uint32_t> find_shared_field(const FloatModel& model);

}  // namespace edgefm::model
