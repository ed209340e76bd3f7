// Splits a table's text into records, and a record into cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace edgefm::io {

struct Dialect {
  std::string separator = ",";  // " " is any run of spaces and tabs
  bool quoting = true;
};

// One line, or several where a quoted cell has line breaks.
struct Record {
  enum class Status : uint8_t {
    kValid,
    kMalformed,     // a quotation mark is misplaced
    kUnterminated,  // the lines ended inside a quoted cell
  };

  std::string_view first_line;  // without its ending
  size_t line_count = 1;        // 1 unless the record is valid
  Status status = Status::kValid;
};

// libcsv parses each record that has a quotation mark. Other records are split without a copy.
class RecordSplitter {
 public:
  explicit RecordSplitter(Dialect dialect);

  // Removes the first record from some complete lines, and replaces `cells` with its cells. They
  // are unquoted but not trimmed, and valid until the next call.
  Record split_record(std::string_view& lines, std::vector<std::string_view>& cells);

  // Whether a line can start or end a record of several lines.
  static bool may_delimit_multiline_record(std::string_view line);

 private:
  void split_unquoted(std::string_view line, std::vector<std::string_view>& cells) const;
  Record parse_quoted(std::string_view& lines, bool has_backslash_escapes,
                      std::vector<std::string_view>& cells, bool keeps_spaces = true);

  Dialect dialect_;
  std::string line_buffer_;
  std::string cell_bytes_;
  std::vector<size_t> cell_ends_;
};

// Selects the lines after which an unterminated record is parsed again. There are at most two, so
// the time is linear in the record's size.
class RecordEndFilter {
 public:
  // Takes the record's further lines in order.
  bool may_end_record(std::string_view line);

 private:
  bool has_ended_without_escapes_ = false;
  bool has_ended_with_escapes_ = false;
};

// A name as a cell of CSV output: quoted where it must be, and with an apostrophe before text that
// a spreadsheet would run as a formula. A plain number, such as -3, stays as it is.
std::string format_csv_cell(std::string_view name);

}  // namespace edgefm::io
