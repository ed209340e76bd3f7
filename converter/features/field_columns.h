// Which columns of a table hold a model's fields and its item ids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inference/loaded_model.h"
#include "io/column_table.h"
#include "io/rating_columns.h"
#include "io/table_layout.h"
#include "model/float_model.h"

namespace edgefm::features {

// Column indices of one field.
struct FieldColumns {
  uint32_t field = 0;
  size_t values = 0;
  std::optional<size_t> weights{};
  std::optional<size_t> length{};
};

enum class TableContent : uint8_t {
  kRows,      // every field needs a column
  kContexts,  // some fields; for RFGF, the user
  kItems,     // some fields; for RFGF, the item
};

// Whether the model is RFGF's, whose tables are read as its trainer reads them.
bool is_rating_model(const inference::LoadedModel& model);
bool is_rating_model(const model::FloatModel& model);

// Whether the model is from implicit training, so that its user and history fields are
// alternatives.
bool has_history(const inference::LoadedModel& model);

// The label column's name that was stored at training, or "label".
std::string get_label_name(const inference::LoadedModel& model);

// For RFGF: find_rating_columns, where the model's field names take precedence over the
// conventional ones.
io::RatingColumns find_model_rating_columns(const inference::LoadedModel& model,
                                            const io::TableLayout& layout,
                                            const io::RatingColumnNames& names);

// In field order. A name matches exactly, or else in another letter case. `names` applies to RFGF,
// whose fields also match the conventional names, such as userId and movie_id.
std::vector<FieldColumns> find_field_columns(const inference::LoadedModel& model,
                                             const io::TableLayout& layout, TableContent content,
                                             const io::RatingColumnNames& names = {});

// The column of ranking's contexts that holds the users' ids, which need not be a field.
size_t find_user_id_column(const inference::LoadedModel& model, const io::TableLayout& layout,
                           const io::RatingColumnNames& names);

// The column of a catalogue that holds the item ids: `id_name` if it is not empty. Otherwise it is
// never a dense or list field, a column of fractions or a row index, and failure names --id.
size_t find_item_id_column(const inference::LoadedModel& model, const io::TableLayout& layout,
                           std::string_view id_name, const io::RatingColumnNames& names = {});

}  // namespace edgefm::features
