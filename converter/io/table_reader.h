// CSV and related formats, as spreadsheets and scripts save them.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/column_table.h"
#include "io/layout_detection.h"
#include "io/line_reader.h"
#include "io/record_splitter.h"
#include "io/table_layout.h"

namespace edgefm::io {

// For a column whose sample did not determine the decimal mark. All cursors of a table share it. A
// line number is 0 until a cursor finds such a cell.
struct DecimalEvidence {
  std::atomic<uint64_t> ambiguous_line;   // a cell such as 1.250, read with the default mark
  std::atomic<uint64_t> other_mark_line;  // a cell that proves the other mark
};

// Iterates over the rows of a block. One for each thread; the layout and the block must outlive it.
// It skips the lines that are not data, and rejects a row of the wrong length.
class TableCursor {
 public:
  TableCursor(const TableLayout& layout, TableOptions::RowPolicy row_policy,
              std::span<DecimalEvidence> decimal_evidence);

  void start(const TextBlock& block);
  bool next();

  // Unquoted and trimmed. Valid until next().
  std::string_view get_cell(size_t column) const { return trim_whitespace(cells_[column]); }
  // With any spaces that the file has around it.
  std::string_view get_untrimmed_cell(size_t column) const { return cells_[column]; }
  size_t get_cell_count() const { return cells_.size(); }
  // Where the row starts.
  uint64_t line_number() const { return line_number_; }

  // The cell as a number, or a failure that names line and column.
  double number(size_t column) const;
  float label(size_t column) const;
  // For a caller that parses the cell's numbers itself. Fails once the column has both an ambiguous
  // number and one that contradicts the default decimal mark, in either order.
  void check_decimal_mark(size_t column) const;

  template <typename... Args>
  [[noreturn]] void fail(std::format_string<Args...> cause, Args&&... args) const {
    fail_at_line(layout_->file, line_number_, std::format(cause, std::forward<Args>(args)...));
  }
  [[noreturn]] void fail_in_column(size_t column, std::string_view cause) const;

 private:
  bool has_row_on_each_line(std::string_view lines) const;
  bool is_data_row(const Record& record);
  bool is_comment(const Record& record) const;
  bool is_empty_row(const Record& record) const;
  bool is_totals_row() const;
  bool is_repeated_header() const;
  void join_token_sequences();

  const TableLayout* layout_;
  TableOptions::RowPolicy row_policy_;
  std::span<DecimalEvidence> decimal_evidence_;  // by column
  RecordSplitter splitter_;
  size_t record_width_;  // with any index column
  bool has_numeric_column_;
  bool has_token_sequences_;
  bool needs_utf8_validation_ = false;
  std::string_view rest_;
  size_t empty_tail_size_ = 0;  // the block's last bytes, which are separators and white space
  std::vector<std::string_view> cells_;
  std::vector<std::string> joined_sequences_;  // by column
  uint64_t line_number_ = 0;
  uint64_t next_line_ = 0;
};

// Streams a table in constant memory:
//
//   TableReader table(path);
//   const size_t age = table.layout().column("age");
//   while (const TableCursor* row = table.next()) use(row->get_cell(0), row->number(age));
class TableReader {
 public:
  explicit TableReader(LineReader lines, const TableOptions& options = {});
  explicit TableReader(const std::string& path, const TableOptions& options = {})
      : TableReader(LineReader(path), options) {}

  const LineReader& lines() const { return lines_; }
  const TableLayout& layout() const { return *layout_; }

  // The next row, or null at the end.
  const TableCursor* next();

  // Instead of next(), for threads with cursors of their own: whole rows, still unparsed.
  bool next_block(TextBlock& block);
  TableCursor make_cursor() const { return {*layout_, row_policy_, *decimal_evidence_}; }

  // A last row that starts with a word such as "Total", under a column of text, could be totals or
  // data. It is rejected unless next() returned an earlier such row, or `predicate` accepts the
  // word.
  void set_known_value_predicate(std::function<bool(std::string_view)> predicate) {
    is_known_value_ = std::move(predicate);
  }

 private:
  void complete_last_record(TextBlock& block);
  void record_last_row(const TextBlock& block);

  LineReader lines_;
  // The cursor points into these three, so their addresses must not change when the reader moves.
  std::unique_ptr<const TableLayout> layout_;
  std::unique_ptr<TextBlock> block_;
  std::unique_ptr<std::vector<DecimalEvidence>> decimal_evidence_;
  TableOptions::RowPolicy row_policy_;
  TableCursor cursor_;
  std::function<bool(std::string_view)> is_known_value_;
  size_t totals_row_count_ = 0;
  std::string last_totals_word_;  // the last row's first cell, if it is such a word
  uint64_t last_row_line_ = 0;
};

// Reads all remaining rows as text: every column, or those listed, in that order. Without a header
// the columns are named column_1, column_2 ...
Table read_column_table(TableReader& reader);
Table read_column_table(TableReader& reader, const std::vector<size_t>& columns);

}  // namespace edgefm::io
