#include "trainers/fm/table_targets.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.h"
#include "features/column_name.h"
#include "features/moments.h"
#include "io/line_reader.h"

namespace edgefm::fm {

std::vector<float> read_row_labels(const features::DictionaryColumn& cells) {
  const std::vector<float> by_code = cells.read_labels();
  std::vector<float> labels(cells.size());
  for (size_t row = 0; row < labels.size(); ++row) labels[row] = by_code[cells.code(row)];
  return labels;
}

RowErrorHandler make_error_handler(const features::DictionaryColumn& cells) {
  return [&cells](size_t row, std::string_view cause) { cells.fail_at(row, cause); };
}

std::optional<size_t> find_weight_column(const io::TableLayout& layout, std::string_view name,
                                         const std::vector<bool>& is_assigned) {
  if (!name.empty()) {
    const size_t column = layout.column(name, "--weight-column names the sample weights");
    if (is_assigned[column]) {
      fail("{}: {} holds the sample weights, so it cannot be the label or have another role",
           layout.file, layout.describe_column(column));
    }
    return column;
  }
  std::optional<size_t> found;
  for (size_t column = 0; column < layout.header.size(); ++column) {
    if (is_assigned[column] || !features::is_sample_weight_name(layout.header[column])) continue;
    if (found) {
      layout.fail_at_header(
          std::format("both {} and {} could hold the sample weights; name one with --weight-column",
                      layout.describe_column(*found), layout.describe_column(column)));
    }
    found = column;
  }
  return found;
}

std::vector<float> read_sample_weights(const features::DictionaryColumn& cells) {
  cells.require_numbers("; the column holds the sample weights");
  features::Moments positive_weights;
  for (size_t row = 0; row < cells.size(); ++row) {
    const double weight = cells.number(cells.code(row));
    if (std::isnan(weight)) cells.fail_at(row, "the sample weight is missing");
    if (weight < 0) cells.fail_at(row, std::format("the sample weight {} is negative", weight));
    if (weight > 0) positive_weights.add(weight);
  }
  if (positive_weights.mean() == 0) {
    fail("{}: column {}: every sample weight is 0", cells.table().name,
         quote_excerpt(cells.column().name));
  }
  std::vector<float> weights(cells.size());
  for (size_t row = 0; row < weights.size(); ++row) {
    weights[row] = static_cast<float>(cells.number(cells.code(row)) / positive_weights.mean());
  }
  return weights;
}

bool is_second_label(const features::DictionaryColumn& cells, std::string_view label_name,
                     std::span<const float> labels) {
  // More distinct words than this are names, such as record labels.
  constexpr size_t kMaxClassCount = 10;
  if (cells.column().has_lists() || !features::is_label_name(cells.column().name, label_name))
    return false;
  const features::DistinctValues distinct = cells.distinct();
  if (io::equal_ignoring_case(cells.column().name, "label") &&
      (distinct.counts.size() <= kMaxClassCount || cells.fraction_count() > 0)) {
    return true;
  }
  bool is_copy = true;
  std::set<float> distinct_labels;
  std::set<std::pair<uint32_t, float>> pairs;
  // More pairs than this show no dependence, as most would occur in just a few rows.
  const size_t max_pair_count = cells.size() / 10;
  for (size_t row = 0; row < cells.size(); ++row) {
    const size_t code = cells.code(row);
    is_copy = is_copy && static_cast<float>(cells.number(code)) == labels[row];
    if (pairs.size() > max_pair_count) continue;
    distinct_labels.insert(labels[row]);
    pairs.emplace(distinct.value_indices[code], labels[row]);
  }
  // The value determines the label, or the label determines the value.
  return is_copy || (pairs.size() <= max_pair_count && distinct.counts.size() > 1 &&
                     pairs.size() == std::max(distinct.counts.size(), distinct_labels.size()));
}

}  // namespace edgefm::fm
