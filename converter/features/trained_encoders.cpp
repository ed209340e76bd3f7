#include "features/trained_encoders.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "features/table_encoder.h"
#include "inference/loaded_model.h"
#include "io/line_reader.h"
#include "serialize/pack.h"

namespace edgefm::features {
namespace {

// A linear model that has the fields' encoders, and zero weights.
inference::LoadedModel load_encoders(std::span<const model::Field> fields) {
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  model.fields.assign_range(fields);
  for (model::Field& field : model.fields) {
    field.factors = field.first_layer = field.fm_group = std::nullopt;
    field.linear = model.add_table({field.size, 1});
  }
  return {serialize::pack(model, {}), "the model"};
}

void append_new_values(const DictionaryColumn& cells, uint32_t min_count, model::Field& field) {
  const inference::LoadedModel model = load_encoders({&field, 1});
  ValueReader reader(model, 0, false);
  const bool has_text = field.encoder.kind == format::EncoderKind::Strings;
  const DistinctValues distinct = has_text ? cells.distinct() : cells.find_distinct_integers();
  for (size_t index = 0; index < distinct.counts.size(); ++index) {
    if (distinct.counts[index] < min_count) continue;
    const bool is_text = distinct.integers.empty();
    const io::Value value = is_text ? io::Value::from_text(distinct.strings[index])
                                    : io::Value::from_integer(distinct.integers[index]);
    reader.clear_texts();
    if (reader.find_id(reader.read_value(value)) || reader.find_equivalent_key(value)) continue;
    if (has_text) {
      field.encoder.strings.emplace_back(io::format_value(value), field.size++);
    } else {
      field.encoder.integers.emplace_back(distinct.integers[index], field.size++);
    }
  }
}

}  // namespace

model::RowBatch encode_table(std::span<const model::Field> fields, const io::Table& table) {
  const inference::LoadedModel model = load_encoders(fields);
  const TableEncoder encoder(
      model, table, find_field_columns(model, io::get_validated_layout(table), TableContent::kRows),
      false);
  model::RowBatch rows;
  UnknownCounts unknown;
  try {
    encoder.encode_rows(0, io::get_row_count(table), rows, unknown);
  } catch (const ValueError& error) {
    if (table.lines.empty()) fail("{}: row {}: {}", table.name, error.row(), error.what());
    io::fail_at_line(table.name, table.lines[error.row()], error.what());
  }
  apply_mean_pooling(rows);
  return rows;
}

void apply_mean_pooling(model::RowBatch& rows) {
  size_t entry = 0;
  for (const size_t row_end : rows.ends) {
    for (size_t end = entry; entry < row_end;) {
      while (end < row_end && rows.fields[end] == rows.fields[entry]) ++end;
      for (const auto count = static_cast<float>(end - entry); entry < end; ++entry) {
        rows.values[entry] /= count;
      }
    }
  }
}

LearnedField extend_field(model::Field field, const DictionaryColumn& cells, uint32_t min_count) {
  LearnedField learned;
  const format::EncoderKind kind = field.encoder.kind;
  if (kind == format::EncoderKind::Strings || kind == format::EncoderKind::Integers) {
    const uint32_t initial_size = field.size;
    const bool is_list = field.kind == format::FieldKind::List;
    check_categories(cells, is_list ? Role::kList : Role::kCategory, true);
    append_new_values(is_list ? cells.split_lists().items : cells, min_count, field);
    learned.summary = std::format("{} new values", field.size - initial_size);
  } else {
    learned.summary = "encoded as in the initial model";
  }
  const model::RowBatch rows = encode_table({&field, 1}, cells.table());
  std::vector<edgefm_row> rows_by_code(cells.code_count());
  for (size_t row = 0; row < rows.size(); ++row) rows_by_code[cells.code(row)] = rows[row];
  for (const edgefm_row& row : rows_by_code) learned.entries.add_row(row);
  learned.field = std::move(field);
  return learned;
}

}  // namespace edgefm::features
