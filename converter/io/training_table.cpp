#include "io/training_table.h"

#include <algorithm>
#include <set>
#include <utility>

namespace edgefm::io {
namespace {

// The distinct values of a column's sample; none if some cell is not a label.
std::set<float> collect_sample_labels(const TableLayout& layout, size_t column) {
  std::set<float> labels;
  for (const std::string& cell : layout.get_sample_cells(column)) {
    const std::optional<float> label = parse_label(cell, layout.get_text_format(column).decimal);
    if (!label) return {};
    labels.insert(*label);
  }
  return labels;
}

// Whether the first column holds labels, and the last is not likelier to.
bool has_label_first(const TableLayout& layout) {
  constexpr size_t kMaxRatingCount = 11;
  const std::set<float> first = collect_sample_labels(layout, 0);
  const std::set<float> last = collect_sample_labels(layout, layout.column_count - 1);
  const auto is_binary = [](const std::set<float>& labels) {
    return labels.size() == 2 && *labels.rbegin() == 1 &&
           (labels.contains(0) || labels.contains(-1));
  };
  const auto has_integers = [](const std::set<float>& labels) {
    return std::ranges::all_of(labels, [](float label) { return label == std::floor(label); });
  };
  if (first.empty() || is_binary(last)) return false;
  if (is_binary(first) || !has_integers(first) || last.empty()) return true;
  // Integers with more values than a rating scale may be ids, followed by a regression target.
  if (first.size() > kMaxRatingCount && !has_integers(last)) return false;
  return last.size() > kMaxRatingCount || last.size() >= first.size();
}

// Whether a first row that has no known name is still a header: the numbers 0, 1, 2 ... that pandas
// gives to columns, or a first cell such as "y" that no other row has.
bool may_be_header(const TableLayout& layout) {
  const std::span<const std::string> cells = layout.get_sample_cells(0);
  if (cells.empty()) return true;
  if (!parse_number(cells[0], Decimal::kUndetermined) && parse_label(cells[0])) {
    return std::ranges::count(cells, cells[0]) == 1;
  }
  for (size_t column = 0; column < layout.column_count; ++column) {
    if (layout.get_sample_cells(column)[0] != std::to_string(column)) return false;
  }
  return layout.column_count > 3;
}

}  // namespace

TableLayout get_validated_layout(const Table& table) {
  get_row_count(table);
  return get_layout(table);
}

Table read_training_table(LineReader lines, const std::string& label, const std::string& separator,
                          const TextFormat& text_format) {
  const std::string label_name = label.empty() ? "label" : label;
  // Only a label that can be a column's position permits a file without a header.
  const bool needs_header = !label.empty() && !parse_column_position(label);
  TableReader reader(std::move(lines), {.header = needs_header ? TableOptions::Header::kPresent
                                                               : TableOptions::Header::kDetect,
                                        .separator = separator,
                                        .names = {label_name},
                                        .text_format = text_format});
  const TableLayout& layout = reader.layout();
  if (!layout.header.empty()) return read_column_table(reader);

  if (layout.column_count == 0) fail("{}: the file has no header and no rows", layout.file);
  if (label.empty() && (may_be_header(layout) || !has_label_first(layout))) {
    std::vector<std::string> first_row;
    for (const ColumnSample& sample : layout.samples) {
      if (!sample.cells.empty()) first_row.push_back(sample.cells[0]);
    }
    fail(
        "{}: no column is named \"label\"; the first row has {}; name the column to predict with "
        "--label or, in a file without a header, give its number, as in --label 1",
        layout.file, format_name_list(first_row));
  }
  const size_t label_column = label.empty() ? 0 : layout.column(label);
  Table table = read_column_table(reader);
  table.has_header = false;
  table.columns[label_column].name = format_positional_label({label_column, layout.column_count});
  return table;
}

}  // namespace edgefm::io
