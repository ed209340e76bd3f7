#include <algorithm>
#include <utility>

#include "features/field_columns.h"
#include "features/row_bindings.h"
#include "features/row_encoder.h"

namespace edgefm::features {
namespace {

class FieldParser {
 public:
  FieldParser(const inference::LoadedModel& model, const io::TableReader& table,
              std::vector<FieldColumns> columns, std::optional<size_t> label_column,
              const RowOptions& options)
      : encoder_(model, options.encoded),
        row_(table.make_cursor()),
        columns_(std::move(columns)),
        label_column_(label_column),
        labels_(options.labels),
        is_padded_(table.layout().is_padded),
        records_texts_(options.records_texts) {
    const io::TableLayout& layout = table.layout();
    for (const FieldColumns& field : columns_) {
      encoder_.get_reader(field.field).set_text_format(layout.get_text_format(field.values));
      if (field.weights) {
        encoder_.set_weight_decimal(field.field, layout.get_text_format(*field.weights).decimal);
      }
    }
  }

  void operator()(const io::TextBlock& block, RowChunk& chunk) {
    chunk.clear();
    encoder_.start(chunk.rows, chunk.unknown, records_texts_ ? &chunk.texts : nullptr);
    try {
      for (row_.start(block); row_.next();) {
        for (const FieldColumns& columns : columns_) {
          if (!encoder_.get_reader(columns.field).takes_text())
            row_.check_decimal_mark(columns.values);
          if (columns.weights) row_.check_decimal_mark(*columns.weights);
          if (columns.weights || columns.length) {
            add_list(columns);
          } else {
            encoder_.add_text(columns.field, get_cell(columns.values));
          }
        }
        encoder_.end_row();
        append_row_metadata(row_, label_column_, labels_, chunk);
      }
    } catch (const ValueError& error) {
      row_.fail("{}", error.what());
    }
    encoder_.finish();
  }

 private:
  std::string_view get_cell(size_t column) const {
    return is_padded_ ? row_.get_cell(column) : row_.get_untrimmed_cell(column);
  }

  void add_list(const FieldColumns& columns) {
    const io::Value values = io::Value::from_text(get_cell(columns.values));
    const io::Value weights = io::Value::from_text(get_cell(columns.weights.value_or(0)));
    const io::Value length = io::Value::from_text(get_cell(columns.length.value_or(0)));
    FieldCells cells{{{&values, 1}}};
    if (columns.weights) cells.weights = Cell{{&weights, 1}};
    if (columns.length) cells.length = Cell{{&length, 1}};
    encoder_.add_cells(columns.field, cells);
  }

  RowEncoder encoder_;
  io::TableCursor row_;
  std::vector<FieldColumns> columns_;
  std::optional<size_t> label_column_;
  Labels labels_;
  bool is_padded_;
  bool records_texts_;
};

// The column of labels or keys.
std::optional<size_t> find_label_or_key_column(const inference::LoadedModel& model,
                                               const io::TableLayout& layout,
                                               const std::vector<FieldColumns>& fields,
                                               const RowOptions& options) {
  if (!is_rating_model(model) || options.labels == Labels::kKeys) {
    return find_label_column(model, layout, options);
  }
  if (options.allows_field_subset) return fields[0].values;
  io::RatingColumnNames names = options.rating_columns;
  if (!options.label_column.empty()) names.rating = options.label_column;
  const std::optional<size_t> rating = find_model_rating_columns(model, layout, names).rating;
  if (!rating && options.labels == Labels::kRequired) {
    layout.fail_at_header("no column holds the ratings; name it with --label");
  }
  return rating;
}

}  // namespace

RowBinding bind_field_rows(const inference::LoadedModel& model, io::TableReader& table,
                           const RowOptions& options) {
  const io::TableLayout& layout = table.layout();
  const bool has_items = options.labels == Labels::kKeys;
  TableContent content = TableContent::kRows;
  if (options.allows_field_subset)
    content = has_items ? TableContent::kItems : TableContent::kContexts;
  io::RatingColumnNames names = options.rating_columns;
  if (!options.allows_field_subset && !options.label_column.empty())
    names.rating = options.label_column;
  // --id also selects RFGF's item column, in a table that names none.
  if (has_items && is_rating_model(model) && names.item.empty() &&
      !io::find_id_column(layout, io::RatingPart::kItem)) {
    names.item = options.label_column;
  }
  std::vector<FieldColumns> columns = find_field_columns(model, layout, content, names);
  if (columns.empty()) {
    layout.fail_at_header(std::format("the header has {}, but the model's fields are {}",
                                      io::format_name_list(layout.header),
                                      io::format_name_list(field_names(model))));
  }
  const std::optional<size_t> label_column =
      find_label_or_key_column(model, layout, columns, options);
  RowBinding binding;
  for (const FieldColumns& matched : columns) {
    binding.fields.push_back(matched.field);
    const ValueReader reader(model, matched.field, options.encoded);
    if (matched.values != 0 || reader.get_encoder().kind != EDGEFM_ENCODER_STRINGS) continue;
    table.set_known_value_predicate([reader](std::string_view word) {
      return reader.find_id(edgefm_text(std::string(word).c_str())).has_value();
    });
  }
  binding.has_labels = label_column && options.labels != Labels::kIgnored;
  binding.parser = FieldParser(model, table, std::move(columns), label_column, options);
  return binding;
}

}  // namespace edgefm::features
