// Numbers the raw ids of users or items, and looks them up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/training_table.h"
#include "model/float_model.h"

namespace edgefm::features {

// A column of raw ids.
struct IdColumn {
  const io::Table* table;
  size_t column;
};

// Assigns indices to the distinct ids of `columns` in ascending order, so the result does not
// depend on row order. The unknown id is last. Unless `may_be_text`, a few non-integer ids among
// integers are an Error, as are ids that differ only in letter case or Unicode form.
struct IndexedIds {
  model::Field field;
  std::vector<std::vector<uint32_t>> ids;  // for each column, by row
};
IndexedIds index_ids(const std::string& field_name, const std::vector<IdColumn>& columns,
                     bool may_be_text);

// For a warm start: appends to the vocabulary of such a field the raw ids that it lacks, and
// returns each column's ids by row.
std::vector<std::vector<uint32_t>> append_ids(model::Field& field,
                                              const std::vector<IdColumn>& columns);

// For a table of side features: fails at a row whose id an earlier row has. `ids` are by row, and
// below `id_count`.
void require_distinct_side_ids(const IdColumn& source, const std::vector<uint32_t>& ids,
                               uint32_t id_count);

// Returns each row's index in such a field, or the unknown id if its raw id is not in the
// vocabulary.
std::vector<uint32_t> encode_ids(const model::Field& field, const IdColumn& column);

// The number of unknown ids in the result of encode_ids(), and the first such raw id.
struct UnknownIds {
  size_t count;
  size_t first_row;
  std::string first;
};
std::optional<UnknownIds> find_unknown_ids(const model::Field& field, const IdColumn& column,
                                           const std::vector<uint32_t>& ids);

}  // namespace edgefm::features
