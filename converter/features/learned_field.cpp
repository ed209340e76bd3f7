#include "features/learned_field.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/error.h"
#include "features/numeric_field.h"
#include "io/line_reader.h"

namespace edgefm::features {
namespace {

constexpr size_t kBucketCount = 32;

// Sets the field's vocabulary and size, and returns each distinct value's id, if it has one.
std::vector<std::optional<uint32_t>> learn_vocabulary(const DistinctValues& distinct,
                                                      uint32_t min_count, model::Field& field) {
  model::Encoder& encoder = field.encoder;
  encoder.kind =
      distinct.integers.empty() ? format::EncoderKind::Strings : format::EncoderKind::Integers;
  std::vector<std::optional<uint32_t>> ids(distinct.counts.size());
  for (size_t value_index = 0; value_index < ids.size(); ++value_index) {
    if (distinct.counts[value_index] < min_count) continue;
    ids[value_index] = field.size;
    if (distinct.integers.empty()) {
      encoder.strings.emplace_back(distinct.strings[value_index], field.size++);
    } else {
      encoder.integers.emplace_back(distinct.integers[value_index], field.size++);
    }
  }
  return ids;
}

void learn_category(const DictionaryColumn& cells, uint32_t min_count, LearnedField& learned) {
  model::Field& field = learned.field;
  const DistinctValues distinct = cells.distinct();
  const auto ids = learn_vocabulary(distinct, min_count, field);
  learned.summary = std::format("{} values", field.size);

  uint64_t missing_count = cells.size();
  for (const uint64_t count : distinct.counts) missing_count -= count;
  // A missing value gets its own id if the training data has one, and otherwise the unknown id.
  field.encoder.on_missing = format::Rule::Substitute;
  field.encoder.missing_id = missing_count > 0 ? field.size++ : field.size;
  field.encoder.on_unknown = format::Rule::Substitute;
  const uint32_t unknown_id = field.size++;
  field.unknown_id = unknown_id;
  for (const uint32_t value_index : distinct.value_indices) {
    const bool is_missing = value_index == DistinctValues::kMissing;
    learned.entries.add_entry(
        0, is_missing ? field.encoder.missing_id : ids[value_index].value_or(unknown_id), 1);
    learned.entries.end_row();
  }
}

void learn_list(const DictionaryColumn& cells, uint32_t min_count, LearnedField& learned) {
  const ListColumn lists = cells.split_lists();
  model::Field& field = learned.field;
  const DistinctValues distinct = lists.items.distinct();
  const auto ids = learn_vocabulary(distinct, min_count, field);
  field.kind = format::FieldKind::List;
  field.pooling = field.linear_pooling = format::Pooling::Mean;
  field.encoder.on_missing = format::Rule::Skip;
  learned.summary = std::format("{} items", field.size);

  model::RowBatch& entries = learned.entries;
  entries.ids.reserve(lists.offsets.back());
  entries.values.reserve(lists.offsets.back());
  for (size_t code = 0; code < cells.code_count(); ++code) {
    for (size_t item = lists.offsets[code]; item < lists.offsets[code + 1]; ++item) {
      const uint32_t index = distinct.value_indices[lists.items.code(item)];
      if (index != DistinctValues::kMissing && ids[index]) entries.ids.push_back(*ids[index]);
    }
    const size_t known_count = entries.ids.size() - entries.values.size();
    entries.values.resize(entries.ids.size(),
                          1 / static_cast<float>(std::max<size_t>(known_count, 1)));
    entries.end_row();
  }
  entries.fields.resize(entries.ids.size());
}

}  // namespace

LearnedField learn_field(const DictionaryColumn& cells, Role role, uint32_t min_count) {
  if (role == Role::kCategory || role == Role::kList) {
    LearnedField learned;
    learned.field.name = cells.column().name;
    (role == Role::kList ? learn_list : learn_category)(cells, min_count, learned);
    if (learned.field.size == 0) fail_without_values(cells);
    return learned;
  }
  const NumericColumn column = read_numeric_column(cells);
  if (std::ranges::all_of(column.values, [](double value) { return std::isnan(value); })) {
    fail_without_values(cells);
  }
  LearnedField learned =
      role == Role::kBuckets
          ? learn_buckets(column, find_quantile_edges(column.sort_values(), kBucketCount))
          : learn_dense_field(column, role == Role::kLogCount);
  learned.field.encoder.takes_datetime = cells.count_datetimes() > 0;
  return learned;
}

void check_categories(const DictionaryColumn& cells, Role role, bool is_role_explicit) {
  const auto check_values = [&](const DictionaryColumn& values, std::string_view option) {
    values.require_exact_ids();
    if (!is_role_explicit) values.require_unambiguous_categories(option);
  };
  if (role == Role::kCategory) check_values(cells, "--category");
  if (role == Role::kList) check_values(cells.split_lists().items, "--list");
}

RowPartition partition_rows(const DictionaryColumn& cells, const LearnedField& learned) {
  RowPartition partition{std::vector<uint32_t>(cells.size()), learned.field.size};
  for (size_t row = 0; row < cells.size(); ++row) {
    partition.indices[row] = learned.entries.ids[cells.code(row)];
  }
  return partition;
}

void fail_without_values(const DictionaryColumn& cells) {
  fail("{}: column {} has no values to learn from; ignore it", cells.table().name,
       quote_excerpt(cells.column().name));
}

}  // namespace edgefm::features
