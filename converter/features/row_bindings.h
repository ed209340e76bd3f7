// The formats of a rows file, each bound to a model. RowReader chooses among them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "features/field_columns.h"
#include "features/row_reader.h"
#include "features/sparse_reader.h"
#include "io/table_reader.h"

namespace edgefm::features {

// The parser and the properties of one file. The parser refers to its model and its reader or
// layout.
struct RowBinding {
  RowReader::Parser parser;
  bool has_labels = false;
  std::vector<uint32_t> fields{};
};

// libsvm or libffm rows.
RowBinding bind_sparse_rows(const inference::LoadedModel& model, const SparseReader& reader,
                            const RowOptions& options);

// A number for each feature of a model with global ids.
RowBinding bind_dense_rows(const inference::LoadedModel& model, const io::TableReader& table,
                           const RowOptions& options);

// A column for each field of a model with per-field ids.
RowBinding bind_field_rows(const inference::LoadedModel& model, io::TableReader& table,
                           const RowOptions& options);

// The column of labels or keys. Fails if the header lacks it, unless labels are optional or ignored
// and `options.label_column` is empty.
std::optional<size_t> find_label_column(const inference::LoadedModel& model,
                                        const io::TableLayout& layout, const RowOptions& options);

// Appends to `chunk` the row's line number and its label or key.
void append_row_metadata(const io::TableCursor& row, std::optional<size_t> label_column,
                         Labels labels, RowChunk& chunk);

}  // namespace edgefm::features
