#include "io/layout_detection.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "io/unicode.h"

namespace edgefm::io {
namespace {

constexpr size_t kMaxSampleBytes = size_t{256} << 10U;
constexpr size_t kMaxTitleRows = 32;
// Earlier ones win ties, since a later one is likelier to occur inside a cell.
constexpr std::array<const char*, 6> kSeparators{"\t", "::", ";", ",", "|", " "};

struct SampleRow {
  std::vector<std::string> cells;
  size_t used_cell_count = 0;  // up to the last cell that is not empty
  size_t first_line = 0;       // the number of sample lines before it
  size_t end_line = 0;
  size_t known_name_count = 0;
  bool is_padded = false;
};

// The first rows, as one separator splits them.
struct RowSample {
  Dialect dialect;
  std::vector<SampleRow> rows;  // without blank rows and comments
  size_t width = 0;             // the most frequent number of cells
  size_t matching_row_count = 0;
  size_t named_row = 0;  // the index of the row with the most known names

  size_t count_known_names() const { return rows.empty() ? 0 : rows[named_row].known_name_count; }
  // Spaces and '|' are common inside cells, so they need more evidence than other separators.
  bool has_strong_separator() const { return dialect.separator != " " && dialect.separator != "|"; }
  bool has_several_columns() const {
    return width > 1 && matching_row_count * 2 >= std::min<size_t>(rows.size(), 8) &&
           (has_strong_separator() || rows[0].cells.size() > 1);
  }
};

// pandas names columns 0, 1, 2 ... by default.
bool is_column_numbering(std::span<const std::string> cells) {
  if (!cells.empty() && cells[0].empty()) cells = cells.subspan(1);
  for (size_t column = 0; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column)) return false;
  }
  return true;
}

size_t count_matching_names(const std::vector<std::string>& cells, bool is_first_row,
                            const std::set<std::string>& names) {
  std::set<std::string> matches;
  for (const std::string& cell : cells) {
    std::string name = fold_case_and_form(remove_type_suffix(cell));
    if (names.contains(name) && (is_first_row || !parse_number(cell))) {
      matches.insert(std::move(name));
    }
  }
  // One match that is a column position, as in `--label 1`, is likelier to be data than a name.
  const bool is_position =
      matches.size() == 1 &&
      parse_column_position(*matches.begin()).value_or(SIZE_MAX) < cells.size();
  return is_position && !is_column_numbering(cells) ? 0 : matches.size();
}

RowSample split_sample(std::string_view text, const Dialect& dialect,
                       const std::set<std::string>& names) {
  RowSample sample;
  sample.dialect = dialect;
  RecordSplitter splitter(dialect);
  std::vector<std::string_view> cells;
  std::map<size_t, size_t> row_counts_by_width;
  const size_t size = text.size();
  for (size_t line = 0; !text.empty();) {
    if (size - text.size() > kMaxSampleBytes && sample.rows.size() > 1) break;
    const bool is_comment = text.starts_with("# ");
    std::string_view comment = text.substr(0, text.find('\n') + 1);
    if (is_comment) {  // NumPy writes its header as a comment
      pop_line(text);
      comment.remove_prefix(2);
    }
    const Record record = splitter.split_record(is_comment ? comment : text, cells);
    if (record.status != Record::Status::kValid) cells = {record.first_line};
    SampleRow row;
    row.first_line = line;
    row.end_line = line += record.line_count;
    for (const std::string_view cell : cells) {
      row.is_padded = row.is_padded || trim_whitespace(cell) != cell;
      if (!row.cells.emplace_back(trim_whitespace(cell)).empty())
        row.used_cell_count = row.cells.size();
    }
    if (sample.rows.size() <= kMaxTitleRows) {
      row.known_name_count = count_matching_names(row.cells, sample.rows.empty(), names);
    }
    const bool is_commented_header =
        row.known_name_count >= 2 && row.known_name_count * 2 > cells.size();
    if (row.used_cell_count == 0 || (is_comment && !is_commented_header)) continue;
    if (row.known_name_count > sample.count_known_names()) sample.named_row = sample.rows.size();
    const size_t count = ++row_counts_by_width[cells.size()];
    if (std::pair(count, cells.size()) > std::pair(sample.matching_row_count, sample.width)) {
      sample.matching_row_count = count;
      sample.width = cells.size();
    }
    sample.rows.push_back(std::move(row));
  }
  return sample;
}

// Whether spaces separate columns in a file that also has tabs.
bool mixes_spaces_with_tabs(const RowSample& by_tabs, const RowSample& by_blanks,
                            const TableOptions& options) {
  if (by_blanks.matching_row_count != by_blanks.rows.size() || by_blanks.width < by_tabs.width) {
    return false;
  }
  const auto is_numeric_row = [](const SampleRow& row) {
    return std::ranges::all_of(row.cells, is_number_cell);
  };
  return by_tabs.matching_row_count != by_tabs.rows.size() ||
         (by_blanks.width > by_tabs.width && (by_tabs.width < options.min_column_count ||
                                              std::ranges::all_of(by_blanks.rows, is_numeric_row)));
}

RowSample detect_separator(std::string_view text, const TableOptions& options) {
  std::set<std::string> names;
  for (const std::string& name : options.names) {
    names.insert(fold_case_and_form(remove_type_suffix(trim_whitespace(name))));
  }
  const auto split_at = [&](const std::string& separator) {
    return split_sample(text, {separator, options.quoting}, names);
  };
  if (!options.separator.empty()) return split_at(options.separator);

  const auto rank_sample = [](const RowSample& sample) {
    const size_t row_count = sample.has_several_columns() ? sample.matching_row_count : 0;
    // One known name may be a coincidence.
    const size_t name_count = sample.count_known_names() > 1 ? sample.count_known_names() : 0;
    const bool has_majority = sample.has_strong_separator() && row_count * 2 > sample.rows.size();
    return std::tuple(name_count, has_majority, row_count);
  };
  std::optional<RowSample> best;
  for (const char* separator : kSeparators) {
    if (!text.contains(separator)) continue;
    RowSample sample = split_at(separator);
    if (!best || rank_sample(sample) > rank_sample(*best) ||
        (best->dialect.separator == "\t" && sample.dialect.separator == " " &&
         mixes_spaces_with_tabs(*best, sample, options))) {
      best = std::move(sample);
    }
  }
  const bool is_detected = best && (best->has_several_columns() || best->count_known_names() > 1);
  return is_detected ? std::move(*best) : split_at(",");
}

// A title is a word or a phrase that leaves most of the table's columns empty.
bool is_title(const SampleRow& row, size_t width) {
  const size_t count = row.cells.size() - static_cast<size_t>(std::ranges::count(row.cells, ""));
  if (row.cells[0].empty() && row.used_cell_count == width) return false;  // an unnamed index
  // "May 3, 2020" has two cells, but so has R's header above rows that start with their names.
  const bool is_phrase = row.cells.size() < width && count <= 2 && row.cells[0].contains(' ');
  const bool is_comment = row.cells.size() != width && row.cells[0].starts_with('#');
  return (count * 2 <= width || is_phrase || is_comment) && !is_number_cell(row.cells[0]);
}

// Whether the row has words above columns of numbers. Its own numbers must be 0, 1, 2 ...
bool has_words_above_numbers(const RowSample& sample, size_t index) {
  const std::vector<std::string>& cells = sample.rows[index].cells;
  const auto later_rows = std::span(sample.rows).subspan(index + 1);
  bool has_word = false;
  std::vector<std::string> numbers;
  for (size_t column = 0; column < sample.rows[index].used_cell_count; ++column) {
    const std::string& cell = cells[column];
    if (is_number_cell(cell)) {
      numbers.push_back(cell);
    } else if (!is_missing_value_token(cell) || (column == 0 && cell.empty())) {
      const auto has_number = [column](const SampleRow& row) {
        return column < row.cells.size() && is_number_cell(row.cells[column]);
      };
      has_word |= std::ranges::count_if(later_rows, has_number) * 2 >= std::ssize(later_rows);
    }
  }
  const bool is_indexed_series = cells.size() == 2 && cells[0].empty();
  return has_word && is_column_numbering(numbers) && (numbers.size() != 1 || is_indexed_series);
}

// Whether the row with the most known names is the header. One name may be a coincidence, unless
// only titles precede it, or it heads a single column of numbers.
bool has_named_header(const RowSample& sample, size_t title_row_count) {
  if (sample.count_known_names() != 1) return sample.count_known_names() > 1;
  if (sample.named_row <= title_row_count) return true;
  const auto later_rows = std::span(sample.rows).subspan(sample.named_row + 1);
  return sample.width == 1 && !later_rows.empty() && is_number_cell(later_rows[0].cells[0]);
}

void read_header(const SampleRow& row, TableLayout& layout) {
  layout.header.assign_range(std::span(row.cells).first(row.used_cell_count));
  layout.is_padded = row.is_padded;
  layout.drops_index =
      row.used_cell_count > 1 && (row.cells[0].empty() || row.cells[0] == "Unnamed: 0");
  if (layout.drops_index) layout.header.erase(layout.header.begin());
  layout.column_count = layout.header.size();
  if (layout.column_count > 1 && row.known_name_count < 2 && !is_column_numbering(layout.header) &&
      std::ranges::all_of(layout.header, is_number_cell)) {
    layout.fail_at_header("this row holds numbers; the file needs a header that names its columns");
  }
  if (!std::ranges::all_of(layout.header, is_valid_utf8)) {
    layout.fail_at_header("the header is not valid UTF-8; save the file as UTF-8");
  }
}

void sample_columns(std::span<const SampleRow> rows, TableLayout& layout) {
  const size_t offset = layout.drops_index ? 1 : 0;
  std::vector<std::vector<std::string>> columns(layout.column_count);
  for (const SampleRow& row : rows) {
    if (row.cells.size() < offset + columns.size() || is_totals_token(row.cells[0])) continue;
    const auto cells = std::span(row.cells).subspan(offset, columns.size());
    if (std::ranges::equal(cells, layout.header)) continue;
    for (auto [column, cell] : std::views::zip(columns, cells)) column.push_back(cell);
  }
  for (std::vector<std::string>& cells : columns) {
    layout.samples.push_back(make_column_sample(std::move(cells), layout.text_format));
  }
  for (auto [name, sample] : std::views::zip(layout.header, layout.samples)) {
    sample.is_token = name.ends_with(":token");
    sample.is_token_sequence = name.ends_with(":token_seq") || name.ends_with(":float_seq");
    name.resize(remove_type_suffix(name).size());
  }
}

void reject_non_tabular_formats(std::string_view text, const std::string& file) {
  constexpr std::array<std::pair<std::string_view, const char*>, 10> kPrefixes{{
      {"{\"", "JSON or JSON Lines"},
      {"{'", "a Python literal or JSON Lines"},
      {"[{", "JSON"},
      {"[[", "JSON"},
      {"<?xml", "XML"},
      {"<!doctype", "HTML"},
      {"<html", "HTML"},
      {"<table", "HTML"},
      {"@relation", "ARFF"},
      {"%%matrixmarket", "Matrix Market"},
  }};
  std::string start;
  for (const char c : text.substr(0, 64)) {
    if (c > ' ' || c < 0) start += to_ascii_lower(c);
  }
  for (const auto& [prefix, format] : kPrefixes) {
    if (start.starts_with(prefix)) {
      fail("{}: the file is {}; save the rows as CSV, or load them in Python", file, format);
    }
  }
}

}  // namespace

TableLayout read_table_layout(LineReader& lines, const TableOptions& options) {
  using Header = TableOptions::Header;
  const std::string_view text = lines.peek(kSampleRowCount);
  reject_non_tabular_formats(text, lines.name());
  const RowSample sample = detect_separator(text, options);
  const std::vector<SampleRow>& rows = sample.rows;
  TableLayout layout;
  layout.file = lines.name();
  layout.dialect = sample.dialect;
  layout.text_format = options.text_format;
  layout.text_format.defaults_to_comma = sample.dialect.separator == ";";
  if (rows.empty()) {
    if (options.header == Header::kPresent) {
      fail("{}: the file has no header and no rows", layout.file);
    }
    return layout;
  }

  size_t first = 0;
  while (first + 1 < rows.size() && first < kMaxTitleRows && is_title(rows[first], sample.width)) {
    ++first;
  }
  const bool is_named = options.header != Header::kAbsent && has_named_header(sample, first);
  if (is_named) first = sample.named_row;
  const bool has_header =
      options.header == Header::kPresent ||
      (options.header == Header::kDetect && (is_named || has_words_above_numbers(sample, first)));

  size_t consumed_line_count = 0;
  if (has_header) {
    layout.header_line = lines.line_number() + rows[first].first_line + 1;
    read_header(rows[first], layout);
    consumed_line_count = rows[first++].end_line;
  } else {
    // Without a header, titles are skipped only if none could be a row of data.
    const auto cannot_be_data = [&](const SampleRow& row) {
      return row.cells.size() < sample.width ||
             (row.used_cell_count == 1 && is_number_cell(rows[first].cells[0]) &&
              row.cells[0].contains(' '));
    };
    if (!std::ranges::all_of(std::span(rows).first(first), cannot_be_data)) first = 0;
    if (first != 0) consumed_line_count = rows[first].first_line;
    layout.has_positional_names = true;
    layout.column_count = rows[first].cells.size();
    // A separator at the end of every row starts no column.
    layout.has_trailing_separator = std::ranges::none_of(
        rows, [&](const SampleRow& row) { return row.used_cell_count >= layout.column_count; });
    if (layout.has_trailing_separator) --layout.column_count;
  }
  sample_columns(std::span(rows).subspan(first), layout);
  for (std::string_view line; consumed_line_count > 0; --consumed_line_count) lines.next(line);
  return layout;
}

}  // namespace edgefm::io
