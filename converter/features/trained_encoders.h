// Applies the encoders of trained fields to a table, as a device would.
#pragma once

#include <cstdint>
#include <span>

#include "features/learned_field.h"

namespace edgefm::features {

// Encodes the columns that have the fields' names. Values are as apply_mean_pooling leaves them.
model::RowBatch encode_table(std::span<const model::Field> fields, const io::Table& table);

// Divides each entry's value by the number of entries that its field has in the row. The entries of
// a field are consecutive.
void apply_mean_pooling(model::RowBatch& rows);

// The counterpart of learn_field for a warm start. It keeps the field's encoder and ids, and
// appends to its vocabulary the new values that occur at least `min_count` times.
LearnedField extend_field(model::Field field, const DictionaryColumn& cells, uint32_t min_count);

}  // namespace edgefm::features
