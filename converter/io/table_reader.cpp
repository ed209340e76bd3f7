#include "io/table_reader.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/progress.h"
#include "io/unicode.h"

namespace edgefm::io {
namespace {

using RowPolicy = TableOptions::RowPolicy;

constexpr std::string_view kWhiteSpace = " \t\r\n";

// Returns the last non-blank line of `lines`, with its ending and the blank lines after it.
std::string_view get_last_lines(std::string_view lines) {
  const size_t last = lines.find_last_not_of(kWhiteSpace);
  return last == std::string_view::npos ? lines : lines.substr(lines.rfind('\n', last) + 1);
}

bool pairs_results_with_rows(RowPolicy policy) {
  return policy == RowPolicy::kKeepAll || policy == RowPolicy::kKeepEmpty;
}

// The number of separator and white-space bytes at the end of `text`.
size_t measure_empty_tail(std::string_view text, const Dialect& dialect) {
  return text.size() - (text.find_last_not_of(dialect.separator + std::string(kWhiteSpace)) + 1);
}

}  // namespace

TableCursor::TableCursor(const TableLayout& layout, RowPolicy row_policy,
                         std::span<DecimalEvidence> decimal_evidence)
    : layout_(&layout),
      row_policy_(row_policy),
      decimal_evidence_(decimal_evidence),
      splitter_(layout.dialect),
      record_width_(layout.column_count + (layout.drops_index ? 1 : 0)),
      has_numeric_column_(std::ranges::any_of(layout.samples, &ColumnSample::is_numeric)),
      has_token_sequences_(std::ranges::any_of(layout.samples, &ColumnSample::is_token_sequence)),
      joined_sequences_(has_token_sequences_ ? layout.column_count : 0) {}

void TableCursor::start(const TextBlock& block) {
  rest_ = block.text;
  next_line_ = block.first_line;
  empty_tail_size_ = measure_empty_tail(block.text, layout_->dialect);
  needs_utf8_validation_ = layout_->dialect.quoting && !is_ascii(block.text);
}

bool TableCursor::next() {
  while (!rest_.empty()) {
    const std::string_view lines = rest_;
    const Record record = splitter_.split_record(rest_, cells_);
    line_number_ = next_line_;
    next_line_ += record.line_count;
    if (record.first_line.starts_with('#') && is_comment(record)) {
      // A quotation mark in a comment joins no lines.
      rest_ = lines.substr(lines.find('\n') + 1);
      next_line_ = line_number_ + 1;
      continue;
    }
    if (record.status != Record::Status::kValid) {
      fail("a quotation mark is unpaired or misplaced; inside a quoted cell, write it twice");
    }
    if (record.line_count > 1 &&
        has_row_on_each_line(lines.substr(0, lines.size() - rest_.size()))) {
      fail(
          "the quotation marks on this line and line {} could be text in separate rows, or enclose "
          "one cell; save the file as CSV, or quote each cell that has a quotation mark",
          next_line_ - 1);
    }
    if (needs_utf8_validation_ && !is_valid_utf8(lines.substr(0, lines.size() - rest_.size()))) {
      fail("{} is not valid UTF-8; save the file as UTF-8",
           quote_excerpt(
               *std::ranges::find_if_not(cells_.begin(), cells_.end() - 1, is_valid_utf8)));
    }
    if (is_data_row(record)) return true;
  }
  return false;
}

// Many programs write tab-separated files without quoting.
bool TableCursor::has_row_on_each_line(std::string_view lines) const {
  if (layout_->dialect.separator != "\t" || record_width_ < 2) return false;
  const auto count_cells = [](std::string_view line) {
    return static_cast<size_t>(std::ranges::count(line, '\t')) + 1;
  };
  while (!lines.empty()) {
    const std::string_view line = pop_line(lines);
    const std::string_view used_part = line.substr(0, line.find_last_not_of(kWhiteSpace) + 1);
    if (used_part.empty() || line.starts_with('#')) continue;
    if (count_cells(line) < record_width_ || count_cells(used_part) > record_width_) return false;
  }
  return true;
}

// A value may start with '#', so a line is a comment only if it does not fit the columns.
bool TableCursor::is_comment(const Record& record) const {
  const bool has_space = record.first_line.starts_with("# ");
  if (record.status != Record::Status::kValid) return has_space;
  const auto is_empty = [](std::string_view cell) { return trim_whitespace(cell).empty(); };
  if (cells_.size() < record_width_ ||
      !std::ranges::all_of(std::span(cells_).subspan(record_width_), is_empty)) {
    return true;
  }
  if (!has_space) return false;
  if (layout_->drops_index) return true;
  for (const auto& [sample, cell] : std::views::zip(layout_->samples, cells_)) {
    if (sample.is_numeric && !is_missing_value_token(trim_whitespace(cell)) &&
        !parse_float(trim_whitespace(cell), sample.text_format.decimal)) {
      return true;
    }
  }
  // A spreadsheet pads a comment with separators.
  if (!has_numeric_column_ ||
      (record_width_ > 1 && std::ranges::all_of(std::span(cells_).subspan(1), is_empty))) {
    fail("{} could be a comment or a row; delete it or, if it is a row, quote its first cell",
         quote_excerpt(record.first_line));
  }
  return false;
}

bool TableCursor::is_empty_row(const Record& record) const {
  if (!std::ranges::all_of(cells_,
                           [](std::string_view cell) { return trim_whitespace(cell).empty(); })) {
    return false;
  }
  // A single column writes an empty cell as "".
  if (cells_.size() == 1 && record.first_line.contains('"')) return false;
  if (!pairs_results_with_rows(row_policy_)) return true;
  const bool is_blank_line = cells_.size() == 1;
  if (is_blank_line && record_width_ > 1) return true;
  if (row_policy_ == RowPolicy::kKeepEmpty) return false;
  // Blank lines end many files, and a spreadsheet saves cleared rows below the data.
  const bool is_trailing = rest_.size() < empty_tail_size_ && !record.first_line.contains('"');
  if (is_blank_line != is_trailing) {
    fail(
        "this empty row could be padding or a row of missing values; pass --empty-rows skip or "
        "--empty-rows keep");
  }
  return is_blank_line;
}

bool TableCursor::is_totals_row() const {
  const std::string_view word = get_cell(0);
  if (word.empty() || word[0] <= '9' || !is_totals_token(word)) return false;
  if (!layout_->drops_index && (layout_->samples.empty() || !layout_->samples[0].is_numeric)) {
    return false;
  }
  if (row_policy_ == RowPolicy::kSkipNonData) return true;
  fail("{} among numbers could start a row of totals or of data; delete or rename it",
       quote_excerpt(word));
}

// Concatenated files repeat their header.
bool TableCursor::is_repeated_header() const {
  const auto equals_name = [](std::string_view cell, std::string_view name) {
    cell = trim_whitespace(cell);
    return cell.starts_with(name) && (cell == name || remove_type_suffix(cell) == name);
  };
  if (!std::ranges::equal(cells_, layout_->header, equals_name)) return false;
  if (has_numeric_column_) return true;
  if (cells_.size() == 1) return false;
  if (!pairs_results_with_rows(row_policy_)) return true;
  fail("this row equals the header, and could be data or a repeated header; delete or change it");
}

bool TableCursor::is_data_row(const Record& record) {
  if ((get_cell(0).empty() && is_empty_row(record)) || is_totals_row()) return false;
  while (cells_.size() > record_width_ && trim_whitespace(cells_.back()).empty()) cells_.pop_back();
  if (cells_.size() != record_width_) {
    fail("{} {}, but {} has {}", cells_.size(), cells_.size() == 1 ? "cell" : "cells",
         layout_->header.empty() ? "the first row" : "the header", record_width_);
  }
  if (layout_->drops_index) cells_.erase(cells_.begin());
  if (is_repeated_header()) return false;
  if (has_token_sequences_) join_token_sequences();
  return true;
}

// Rewrites RecBole's "a b c" as the list "a|b|c".
void TableCursor::join_token_sequences() {
  for (auto [sample, cell, joined] : std::views::zip(layout_->samples, cells_, joined_sequences_)) {
    if (!sample.is_token_sequence) continue;
    joined = trim_whitespace(cell);
    std::ranges::replace(joined, ' ', '|');
    cell = joined;
  }
}

void TableCursor::fail_in_column(size_t column, std::string_view cause) const {
  fail("{}: {}", layout_->describe_column(column), cause);
}

void TableCursor::check_decimal_mark(size_t column) const {
  const auto is_mark = [](char c) { return c == '.' || c == ','; };
  if (layout_->samples.empty() || !layout_->samples[column].assumes_decimal ||
      std::ranges::none_of(cells_[column], is_mark)) {
    return;
  }
  const bool defaults_to_comma = layout_->text_format.defaults_to_comma;
  DecimalEvidence& evidence = decimal_evidence_[column];
  for (const auto part : std::views::split(cells_[column], '|')) {
    const std::string_view item = trim_whitespace(std::string_view(part));
    if (evidence.ambiguous_line == 0 &&
        may_have_thousands_separator(item, defaults_to_comma ? ',' : '.')) {
      evidence.ambiguous_line = line_number_;
    }
    if (evidence.other_mark_line == 0 && proves_decimal_mark(item, defaults_to_comma ? '.' : ',')) {
      evidence.other_mark_line = line_number_;
    }
  }
  if (evidence.ambiguous_line == 0 || evidence.other_mark_line == 0) return;
  fail_at_line(
      layout_->file, evidence.other_mark_line,
      std::format("{}: this cell has a decimal {}, so the number on line {} could be "
                  "thousands or a fraction; save numbers with one decimal mark and without "
                  "grouping, or pass --decimal",
                  layout_->describe_column(column), defaults_to_comma ? "point" : "comma",
                  evidence.ambiguous_line.load()));
}

double TableCursor::number(size_t column) const {
  check_decimal_mark(column);
  const Decimal decimal = layout_->get_text_format(column).decimal;
  const std::optional<double> value = parse_number(get_cell(column), decimal);
  if (!value) fail_in_column(column, format_parse_error(get_cell(column), decimal));
  return *value;
}

float TableCursor::label(size_t column) const {
  check_decimal_mark(column);
  const Decimal decimal = layout_->get_text_format(column).decimal;
  const std::optional<float> value = parse_label(get_cell(column), decimal);
  if (!value) fail_in_column(column, format_parse_error(get_cell(column), decimal));
  return *value;
}

TableReader::TableReader(LineReader lines, const TableOptions& options)
    : lines_(std::move(lines)),
      layout_(std::make_unique<TableLayout>(read_table_layout(lines_, options))),
      block_(std::make_unique<TextBlock>()),
      decimal_evidence_(std::make_unique<std::vector<DecimalEvidence>>(layout_->column_count)),
      row_policy_(options.row_policy),
      cursor_(make_cursor()) {}

const TableCursor* TableReader::next() {
  while (!cursor_.next()) {
    if (!next_block(*block_)) return nullptr;
    cursor_.start(*block_);
  }
  if (totals_row_count_ < 2 && is_totals_token(cursor_.get_cell(0))) ++totals_row_count_;
  return &cursor_;
}

bool TableReader::next_block(TextBlock& block) {
  if (!lines_.next_block(block)) {
    const std::string word = std::exchange(last_totals_word_, "");
    if (!word.empty() && totals_row_count_ < 2 && !(is_known_value_ && is_known_value_(word))) {
      fail_at_line(layout_->file, last_row_line_, format_totals_row_error(word));
    }
    return false;
  }
  // A cursor must see whether data follows an empty row.
  if (row_policy_ == RowPolicy::kKeepAll) {
    const auto has_only_empty_cells = [this](std::string_view line) {
      return measure_empty_tail(line, layout_->dialect) == line.size();
    };
    const std::string_view text(block.text.data(), block.text.size() - 1);
    for (std::string_view line = text.substr(text.rfind('\n') + 1);
         has_only_empty_cells(line) && lines_.next(line);) {
      block.text.append(line).push_back('\n');
    }
  }
  if (block.text.contains('"')) complete_last_record(block);
  record_last_row(block);
  return true;
}

// A record that stays unterminated past the size limit is left for the cursor to reject.
void TableReader::complete_last_record(TextBlock& block) {
  RecordSplitter splitter(layout_->dialect);
  std::vector<std::string_view> cells;
  RecordEndFilter end_filter;
  for (size_t offset = 0; offset < block.text.size();) {
    std::string_view rest = std::string_view(block.text).substr(offset);
    std::string_view later_lines = rest;
    std::string_view line = pop_line(later_lines);
    if (!RecordSplitter::may_delimit_multiline_record(line)) {
      rest = later_lines;
    } else if (splitter.split_record(rest, cells).status == Record::Status::kUnterminated) {
      do {
        if (block.text.size() >= LineReader::kMaxLineBytes || !lines_.next(line)) return;
        block.text.append(line).push_back('\n');
      } while (!end_filter.may_end_record(line));
      continue;
    }
    end_filter = {};
    offset = block.text.size() - rest.size();
  }
}

void TableReader::record_last_row(const TextBlock& block) {
  const std::vector<ColumnSample>& samples = layout_->samples;
  if (layout_->drops_index || std::ranges::none_of(samples, &ColumnSample::is_numeric) ||
      samples[0].is_numeric) {
    return;
  }
  std::string_view last_lines = get_last_lines(block.text);
  if (last_lines.find_first_not_of(kWhiteSpace) == std::string_view::npos) return;
  last_row_line_ =
      lines_.line_number() + 1 - static_cast<uint64_t>(std::ranges::count(last_lines, '\n'));
  std::vector<std::string_view> cells;
  RecordSplitter splitter(layout_->dialect);
  splitter.split_record(last_lines, cells);
  last_totals_word_ = is_totals_token(trim_whitespace(cells[0])) ? trim_whitespace(cells[0]) : "";
}

Table read_column_table(TableReader& reader) {
  std::vector<size_t> columns(reader.layout().column_count);
  std::iota(columns.begin(), columns.end(), size_t{0});
  return read_column_table(reader, columns);
}

Table read_column_table(TableReader& reader, const std::vector<size_t>& columns) {
  const TableLayout& layout = reader.layout();
  Table table{
      .name = layout.file, .header_line = layout.header_line, .text_format = layout.text_format};
  std::vector<TextColumnBuilder> builders(columns.size());
  Progress progress("reading " + table.name);
  while (const TableCursor* row = reader.next()) {
    for (auto [builder, column] : std::views::zip(builders, columns)) {
      builder.append_text(row->get_cell(column));
    }
    table.lines.push_back(row->line_number());
    if (table.lines.size() % 4096 == 0) progress.set(table.lines.size());
  }
  for (auto [builder, column] : std::views::zip(builders, columns)) {
    table.columns.push_back(std::move(builder).build_column(layout.get_column_name(column)));
    table.columns.back().is_categorical = layout.samples[column].is_token;
  }
  return table;
}

}  // namespace edgefm::io
