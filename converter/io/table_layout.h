// A table's column names and the other properties inferred from its first rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/column_table.h"
#include "io/numbers.h"
#include "io/record_splitter.h"

namespace edgefm::io {

// The number of lines or rows from which a streamed table's properties are inferred.
inline constexpr size_t kSampleRowCount = 256;

struct ColumnSample {
  std::vector<std::string> cells;  // trimmed
  TextFormat text_format{};
  bool is_numeric = false;         // the cells hold a number, and otherwise only missing values
  bool assumes_decimal = false;    // no cell or option determines the decimal mark
  bool is_token = false;           // RecBole's header declares categories
  bool is_token_sequence = false;  // RecBole's header declares space-separated lists
};

struct TableLayout {
  std::string file;
  Dialect dialect;
  std::vector<std::string> header;    // trimmed; empty for a file that has none
  uint64_t header_line = 0;           // 0 for a table in memory
  size_t column_count = 0;            // 0 only for an empty file whose header is not required
  bool has_positional_names = false;  // with no header, "3" and "column_3" name the third column
  bool drops_index = false;           // a first column named "" or "Unnamed: 0" numbers the rows
  bool is_padded = false;  // the header has spaces around its names, so no cell keeps its own
  bool has_trailing_separator = false;  // with no header: each row ends in a separator
  TextFormat text_format{};             // as requested; get_text_format() has each column's
  std::vector<ColumnSample> samples;    // one for each column, or none

  // The column of exactly this name, or else of this name in another letter case or with another
  // RecBole type suffix. Two are an error.
  std::optional<size_t> find_column(std::string_view name) const;
  // Fails, listing the header, if there is none.
  size_t column(std::string_view name, std::string_view hint = "") const;
  // From the header, or else "column_3".
  std::string get_column_name(size_t column) const;
  const TextFormat& get_text_format(size_t column) const {
    return samples.empty() ? text_format : samples[column].text_format;
  }
  // Empty if the table was not sampled.
  std::span<const std::string> get_sample_cells(size_t column) const {
    return samples.empty() ? std::span<const std::string>() : samples[column].cells;
  }
  // For messages: `column "age"`, or `column 3`.
  std::string describe_column(size_t column) const;
  [[noreturn]] void fail_at_header(std::string_view cause) const;
};

// The layout of a table in memory, without samples.
TableLayout make_layout(std::string table_name, std::vector<std::string> column_names);
// The layout of `table`, with samples of the columns that hold scalars.
TableLayout get_layout(const Table& table);

// `requested` is the table's format.
ColumnSample make_column_sample(std::vector<std::string> cells, const TextFormat& requested);

// "user_id" for RecBole's "user_id:token"; any other name unchanged.
std::string_view remove_type_suffix(std::string_view name);

// The zero-based index that "3" or "column_3" denotes.
std::optional<size_t> parse_column_position(std::string_view name);

// The name of the label in a file without a header, which records the file's shape for scoring.
struct PositionalLabel {
  size_t column = 0;
  size_t column_count = 0;
};
std::string format_positional_label(const PositionalLabel& label);
std::optional<PositionalLabel> parse_positional_label(std::string_view name);

}  // namespace edgefm::io
