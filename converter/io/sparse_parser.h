// Parses libsvm text, "label id:value ...", and libffm text, "label field:id:value ...".
#pragma once

#include <optional>
#include <string_view>

#include "io/line_reader.h"
#include "model/row_batch.h"

namespace edgefm::io {

struct SparseFormat {
  std::optional<bool> is_sparse;  // unset if no row has more than a label
  bool has_fields = false;
  std::optional<bool> has_labels;  // unset if there are no rows
};

// Consumes no lines. Reads no further than the first entry, so that rows from a pipe are scored
// without delay.
SparseFormat detect_sparse_format(LineReader& lines);

// Fails if a title line precedes sparse rows, since it would be read as a table's header.
void reject_title_above_entries(LineReader& lines);

// Removes and returns the next token of `line`. Empty at the end of the line or at a comment.
std::string_view take_token(std::string_view& line);

// Whether `token` starts with a number and a colon, as an entry does.
bool is_entry(std::string_view token);

// Appends the entries of `line` to `rows` as one row. A line ending must follow `line` in memory.
// Call trim_entries() after the last row. Errors have no file name or line number.
void parse_entries(std::string_view line, bool has_fields, model::RowBatch& rows);

}  // namespace edgefm::io
