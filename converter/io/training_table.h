// Reads a training file into a column table.
#pragma once

#include <string>
#include <variant>

#include "io/column_table.h"
#include "io/numbers.h"
#include "io/table_reader.h"

namespace edgefm::io {

// The path of a file, or a table in memory.
using RowSource = std::variant<std::string, Table>;

// Returns get_layout(table). Fails if the columns differ in length.
TableLayout get_validated_layout(const Table& table);

// `label` and `separator` may be empty. A file without a header has its label in the first column,
// or in the one that `label` numbers; get_validated_layout() then finds that column as "label" too.
Table read_training_table(LineReader lines, const std::string& label, const std::string& separator,
                          const TextFormat& text_format);

}  // namespace edgefm::io
