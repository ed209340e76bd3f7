#include "features/numeric_field.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "features/moments.h"
#include "io/line_reader.h"

namespace edgefm::features {

std::vector<double> NumericColumn::expand_values() const {
  std::vector<double> by_row(cells->size());
  for (size_t row = 0; row < by_row.size(); ++row) by_row[row] = values[cells->code(row)];
  return by_row;
}

std::vector<double> NumericColumn::sort_values() const {
  std::vector<std::pair<double, uint64_t>> counted;
  for (size_t code = 0; code < values.size(); ++code) {
    if (!std::isnan(values[code])) counted.emplace_back(values[code], cells->count(code));
  }
  std::ranges::sort(counted);
  std::vector<double> sorted;
  for (const auto& [value, count] : counted) sorted.insert(sorted.end(), count, value);
  return sorted;
}

NumericColumn get_numbers(const DictionaryColumn& cells) {
  NumericColumn column{&cells, std::vector<double>(cells.code_count())};
  for (size_t code = 0; code < cells.code_count(); ++code) column.values[code] = cells.number(code);
  return column;
}

NumericColumn read_numeric_column(const DictionaryColumn& cells) {
  if (cells.count_datetimes() > 0) return {&cells, cells.read_datetimes()};
  cells.require_numbers("");
  return get_numbers(cells);
}

double apply_log_transform(double value) {
  return std::copysign(std::log1p(std::abs(value)), value);
}

LearnedField learn_dense_field(const NumericColumn& column, bool log_transform) {
  const DictionaryColumn& cells = *column.cells;
  std::vector<double> values = column.values;
  if (log_transform) std::ranges::transform(values, values.begin(), apply_log_transform);
  Moments moments;
  for (size_t row = 0; row < cells.size(); ++row) {
    if (const double value = values[cells.code(row)]; !std::isnan(value)) moments.add(value);
  }
  if (!std::isfinite(moments.deviation())) {
    fail("{}: column {} has numbers too large to scale; encode it as buckets", cells.table().name,
         quote_excerpt(cells.column().name));
  }
  const double mean = moments.mean();
  const double scale = moments.deviation() > 0 ? 1 / moments.deviation() : 0;

  LearnedField learned;
  std::pair<double, double> range{0, 0};
  for (size_t code = 0; code < values.size(); ++code) {
    const bool has_value = !std::isnan(values[code]) && cells.count(code) > 0;
    const double scaled = has_value ? (values[code] - mean) * scale : 0;
    range = {std::min(range.first, scaled), std::max(range.second, scaled)};
    learned.entries.add_entry(0, 0, static_cast<float>(scaled));
    learned.entries.end_row();
  }
  learned.field.name = cells.column().name;
  learned.field.kind = format::FieldKind::Dense;
  learned.field.size = 1;
  model::Encoder& encoder = learned.field.encoder;
  encoder.kind = format::EncoderKind::Scale;
  encoder.log_transform = log_transform;
  encoder.scales = {scale};
  encoder.offsets = {-mean * scale};
  encoder.clip = range;
  encoder.on_missing = format::Rule::Substitute;
  encoder.missing_values = {log_transform ? std::copysign(std::expm1(std::abs(mean)), mean) : mean};
  learned.summary = std::format("mean {:.4g}, deviation {:.4g}{}", mean, moments.deviation(),
                                log_transform ? " of log(1 + count)" : "");
  return learned;
}

std::vector<double> find_quantile_edges(std::span<const double> sorted, size_t bucket_count) {
  std::vector<double> edges;
  // An edge lies midway from a quantile to the next greater value, so no training value is on it,
  // and a value that fills many quantiles keeps a bucket apart from its neighbors.
  for (size_t bucket = 1; bucket < bucket_count; ++bucket) {
    const auto [first, last] =
        std::ranges::equal_range(sorted, sorted[sorted.size() * bucket / bucket_count]);
    const auto above = last != sorted.end() ? last : first;
    if (above == sorted.begin()) continue;
    const double edge = above[-1] / 2 + above[0] / 2;
    if (edges.empty() || edge > edges.back()) edges.push_back(edge);
  }
  return edges;
}

LearnedField learn_buckets(const NumericColumn& column, std::vector<double> edges, double period) {
  constexpr uint32_t kNoBucket = 0xFFFFFFFF;
  const DictionaryColumn& cells = *column.cells;
  LearnedField learned;
  model::Field& field = learned.field;
  field.name = cells.column().name;
  field.size = static_cast<uint32_t>(edges.size() + 1);
  learned.summary = std::format("{} ranges", field.size);

  std::vector<uint64_t> counts(field.size);
  uint64_t missing_count = 0;
  for (size_t code = 0; code < column.values.size(); ++code) {
    double value = column.values[code];
    if (period > 0) value -= period * std::floor(value / period);
    const auto bucket =
        static_cast<uint32_t>(std::ranges::upper_bound(edges, value) - edges.begin());
    (std::isnan(value) ? missing_count : counts[bucket]) += cells.count(code);
    learned.entries.add_entry(0, std::isnan(value) ? kNoBucket : bucket, 1);
    learned.entries.end_row();
  }

  model::Encoder& encoder = field.encoder;
  encoder.kind = format::EncoderKind::Buckets;
  encoder.edges = std::move(edges);
  encoder.period = period;
  encoder.on_missing = format::Rule::Substitute;
  if (missing_count > 0) {
    encoder.missing_id = field.size++;
  } else if (period > 0) {
    field.unknown_id = encoder.missing_id = field.size++;  // a cycle has no median
  } else {
    for (uint64_t count = counts[0]; count <= cells.size() / 2;)
      count += counts[++encoder.missing_id];
  }
  std::ranges::replace(learned.entries.ids, kNoBucket, encoder.missing_id);
  return learned;
}

}  // namespace edgefm::features
