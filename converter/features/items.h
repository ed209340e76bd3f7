// Reads the items to rank from a file of rows, or the values of one field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "features/row_reader.h"
#include "inference/loaded_model.h"
#include "io/column_table.h"
#include "model/catalogue.h"

namespace edgefm::features {

// Formats an id: text is trimmed, an integral float is written as an integer, and "" if it is
// missing. Throws an Error for a float that may be a rounded integer.
std::string format_id(const io::Value& id);

// The ids in a column of scalars, formatted as in read_items. Fails unless they are distinct.
std::vector<std::string> read_item_ids(const io::TableColumn& column);

// An item for each value of the field's vocabulary or, without one, for each of its ids. Throws
// an Error if the vocabulary lacks its text.
model::Catalogue make_field_items(const inference::LoadedModel& model, uint32_t field);

// The items to rank when none are specified: nullopt if the model has a catalogue, and otherwise
// all items of an RFGF model. Throws an Error for any other model.
std::optional<model::Catalogue> make_default_items(const inference::LoadedModel& model);

// `source` is a file or, if there is none of that name, a field. In libsvm and libffm rows the
// label is the item's id, and in a table the column `options.label_column`. Warnings, such as those
// about unknown values, are appended to `notes` unless it is null.
model::Catalogue read_items(const inference::LoadedModel& model, const std::string& source,
                            RowOptions options = {}, std::string* notes = nullptr);

}  // namespace edgefm::features
