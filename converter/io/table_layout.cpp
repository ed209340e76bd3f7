#include "io/table_layout.h"

#include <algorithm>
#include <utility>

#include "io/line_reader.h"
#include "io/unicode.h"

namespace edgefm::io {

std::string_view remove_type_suffix(std::string_view name) {
  const size_t colon = name.rfind(':');
  const bool has_suffix =
      colon != std::string_view::npos &&
      is_any_of(name.substr(colon + 1), {"token", "token_seq", "float", "float_seq"});
  return has_suffix ? name.substr(0, colon) : name;
}

std::optional<size_t> parse_column_position(std::string_view name) {
  constexpr std::string_view kPrefix = "column_";
  const std::optional<int64_t> position =
      parse_integer(name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0));
  if (!position || *position < 1) return std::nullopt;
  return static_cast<size_t>(*position - 1);
}

std::string format_positional_label(const PositionalLabel& label) {
  return std::format("column_{}_of_{}", label.column + 1, label.column_count);
}

std::optional<PositionalLabel> parse_positional_label(std::string_view name) {
  const size_t infix = name.find("_of_");
  if (infix == std::string_view::npos || !name.starts_with("column_")) return std::nullopt;
  const std::optional<size_t> column = parse_column_position(name.substr(0, infix));
  const std::optional<size_t> last_column = parse_column_position(name.substr(infix + 4));
  if (!column || !last_column || *column > *last_column) return std::nullopt;
  return PositionalLabel{*column, *last_column + 1};
}

std::optional<size_t> TableLayout::find_column(std::string_view name) const {
  if (has_positional_names) {
    const std::optional<size_t> position = parse_column_position(name);
    if (position && *position < column_count) return position;
  }
  const auto find_unique = [&](const auto& matches) {
    std::optional<size_t> found;
    for (size_t column = 0; column < header.size(); ++column) {
      if (!matches(header[column])) continue;
      if (found) fail_at_header("two columns are named " + quote_excerpt(name));
      found = column;
    }
    return found;
  };
  if (has_positional_names && name == "label") return find_unique(parse_positional_label);
  if (const auto exact = find_unique([name](std::string_view other) { return other == name; })) {
    return exact;
  }
  const auto normalize_name = [](std::string_view text) {
    return fold_case_and_form(remove_type_suffix(trim_whitespace(text)));
  };
  const std::string normalized = normalize_name(name);
  return find_unique([&](std::string_view other) { return normalize_name(other) == normalized; });
}

size_t TableLayout::column(std::string_view name, std::string_view hint) const {
  if (const std::optional<size_t> found = find_column(name)) return *found;
  fail_at_header(std::format(
      "no column is named {}; {}{}{}", quote_excerpt(name),
      header.empty() ? "there is no header" : "the header has " + format_name_list(header),
      hint.empty() ? "" : "; ", hint));
}

std::string TableLayout::get_column_name(size_t column) const {
  return header.empty() ? std::format("column_{}", column + 1) : header[column];
}

void TableLayout::fail_at_header(std::string_view cause) const {
  if (header_line == 0) fail("{}: {}", file, cause);
  fail_at_line(file, header_line, cause);
}

std::string TableLayout::describe_column(size_t column) const {
  return header.empty() ? std::format("column {}", column + 1)
                        : "column " + quote_excerpt(header[column]);
}

ColumnSample make_column_sample(std::vector<std::string> cells, const TextFormat& requested) {
  TextFormatInference inference(requested);
  bool has_number = false;
  bool has_word = false;
  for (const std::string& cell : cells) {
    inference.add_cell(cell);
    const bool is_number = is_number_cell(cell);
    has_number = has_number || is_number;
    has_word = has_word || (!is_number && !is_missing_value_token(cell));
  }
  return {std::move(cells), inference.get_format(), has_number && !has_word,
          inference.is_decimal_undetermined()};
}

TableLayout make_layout(std::string table_name, std::vector<std::string> column_names) {
  TableLayout layout;
  layout.file = std::move(table_name);
  layout.header = std::move(column_names);
  layout.column_count = layout.header.size();
  return layout;
}

TableLayout get_layout(const Table& table) {
  TableLayout layout = make_layout(table.name, {});
  layout.header_line = table.header_line;
  layout.column_count = table.columns.size();
  layout.has_positional_names = !table.has_header;
  layout.text_format = table.text_format;
  for (const TableColumn& column : table.columns) {
    layout.header.push_back(column.name);
    std::vector<std::string> cells(column.has_lists() ? 0
                                                      : std::min(column.size(), kSampleRowCount));
    for (size_t row = 0; row < cells.size(); ++row) {
      cells[row] = trim_whitespace(format_value(column.get_value(row)));
    }
    layout.samples.push_back(make_column_sample(std::move(cells), table.text_format));
  }
  return layout;
}

}  // namespace edgefm::io
