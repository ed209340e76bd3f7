// Detects a text table's separator and header from its first lines.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/line_reader.h"
#include "io/table_layout.h"

namespace edgefm::io {

struct TableOptions {
  enum class Header : uint8_t {
    kPresent,
    kAbsent,
    kDetect,  // present if a row has some of `names`, or has words where later rows have numbers
  };
  // Which lines that may be data are skipped.
  enum class RowPolicy : uint8_t {
    kSkipNonData,  // rows of empty cells, and totals under a first column of numbers
    kSkipEmpty,    // rows of empty cells
    kKeepAll,      // none: each result pairs with a row, so an ambiguous line is an error
    kKeepEmpty,    // the same, but each row of empty cells is data
  };

  Header header = Header::kPresent;
  // Such as "|" or "::"; " " is any run of spaces and tabs. Detected if empty.
  std::string separator{};
  // False for MovieLens's side files, which have no quoting and are not UTF-8.
  bool quoting = true;
  // Names that the header is likely to hold. They determine the separator and the header's line.
  std::vector<std::string> names{};
  TextFormat text_format{};
  RowPolicy row_policy = RowPolicy::kSkipNonData;
  // With fewer tab-separated columns than this, spaces separate columns too.
  size_t min_column_count = 1;
};

// Consumes the lines before the first row: any title, and the header.
TableLayout read_table_layout(LineReader& lines, const TableOptions& options);

}  // namespace edgefm::io
