// Rows given as named columns or as a matrix, for a model with per-field ids.
#include <algorithm>
#include <optional>
#include <ranges>

#include "features/table_encoder.h"
#include "native/imported_table.h"
#include "native/model.h"
#include "native/options.h"

namespace edgefm::python {
namespace {

class ColumnInput final : public Input {
 public:
  explicit ColumnInput(const Model& model) : model_(&model) {}

  void import_columns(nb::handle columns, bool encoded, std::string_view content,
                      const ReadOptions& options);
  void import_matrix(nb::handle object, bool encoded);

  std::optional<std::vector<uint32_t>> get_named_fields() const override {
    if (!has_named_columns_) return std::nullopt;
    return fields_ | std::views::transform(&features::FieldColumns::field) |
           std::ranges::to<std::vector>();
  }

  void read(size_t first, size_t count, Block& block) const override {
    block.views.clear();
    if (block.texts || !encoder_->encode_one_hot(first, count, block.ids)) {
      return encoder_->encode_rows(first, count, block.batch, block.unknown,
                                   block.texts ? &*block.texts : nullptr);
    }
    block.view_one_hot_rows(count, model_->fields.size());
  }

 private:
  // By column index: as in ColumnProperties, or one of these.
  static constexpr int kUnused = -1;
  static constexpr int kSingleList = -2;
  using DimensionCounts = std::vector<int>;

  void match_fields(const ImportedTable& source, features::TableContent content,
                    const io::RatingColumnNames& names);
  void check_integer_range(uint32_t field, const io::TableColumn& column,
                           const ColumnProperties& properties, bool encoded) const;
  void mark_single_lists(DimensionCounts& dimension_counts) const;
  void broadcast_columns(const DimensionCounts& dimension_counts);

  const Model* model_;
  ColumnStorage storage_;
  io::Table table_;
  std::vector<features::FieldColumns> fields_;
  std::optional<features::TableEncoder> encoder_;
  bool has_named_columns_ = false;
};

void ColumnInput::match_fields(const ImportedTable& source, features::TableContent content,
                               const io::RatingColumnNames& names) {
  std::optional<Model::ColumnMatch>& last = model_->last_column_match;
  const bool is_cacheable = names.user.empty() && names.item.empty();
  if (is_cacheable && last && last->content == content &&
      std::ranges::equal(last->names, source.table.columns, {}, {}, &io::TableColumn::name)) {
    fields_ = last->fields;
    return;
  }
  io::TableLayout layout = source.make_layout();
  fields_ = features::find_field_columns(model_->loaded, layout, content, names);
  if (is_cacheable) last = {std::move(layout.header), content, fields_};
}

// Only a field that takes text or real numbers can read the digits of a larger integer.
void ColumnInput::check_integer_range(uint32_t field, const io::TableColumn& column,
                                      const ColumnProperties& properties, bool encoded) const {
  if (!properties.large_integer_row) return;
  const uint32_t value_type = model_->fields[field].encoder.value_type;
  if (value_type == EDGEFM_VALUE_INTEGER || encoded) {
    fail("row {}: column '{}': the value is not a 64-bit integer", *properties.large_integer_row,
         column.name);
  }
}

// If all single-value fields are given as scalars, a flat sequence is the list of one row.
void ColumnInput::mark_single_lists(DimensionCounts& dimension_counts) const {
  auto scalar_fields = fields_ | std::views::filter([this](const features::FieldColumns& columns) {
                         return model_->fields[columns.field].takes_one_value();
                       });
  const auto is_scalar = [&](const features::FieldColumns& columns) {
    return dimension_counts[columns.values] == 0;
  };
  if (scalar_fields.empty() || !std::ranges::all_of(scalar_fields, is_scalar)) return;
  const auto mark_if_flat = [&](size_t column) {
    if (dimension_counts[column] != 1 || table_.columns[column].has_lists()) return false;
    dimension_counts[column] = kSingleList;
    return true;
  };
  for (const features::FieldColumns& columns : fields_) {
    if (mark_if_flat(columns.values) && columns.weights) mark_if_flat(*columns.weights);
  }
}

// Finds the row count. A scalar or a single list is broadcast to every row.
void ColumnInput::broadcast_columns(const DimensionCounts& dimension_counts) {
  const io::TableColumn* first = nullptr;
  for (const auto& [column, dimension_count] : std::views::zip(table_.columns, dimension_counts)) {
    if (dimension_count <= 0) continue;
    if (first == nullptr) first = &column;
    if (column.size() != first->size()) {
      fail("column '{}' has {} rows, but '{}' has {}", column.name, column.size(), first->name,
           first->size());
    }
  }
  size_ = first != nullptr ? first->size() : 1;
  for (const auto& [column, dimension_count] : std::views::zip(table_.columns, dimension_counts)) {
    if (dimension_count == 0) broadcast_scalar(column, size_);
    if (dimension_count != kSingleList) continue;
    ListColumnBuilder builder;
    for (size_t row = 0; row < size_; ++row) {
      for (size_t item = 0; item < column.size(); ++item) {
        builder.values.push_back(column.get_value(item));
      }
      builder.end_row(true);
    }
    std::string name = std::move(column.name);
    column = std::move(builder).build_column(storage_);
    column.name = std::move(name);
  }
}

void ColumnInput::import_columns(nb::handle columns, bool encoded, std::string_view content,
                                 const ReadOptions& options) {
  ImportedTable source(columns, std::string(content), storage_, options.text_format);
  const features::TableContent side =
      content == "items" ? features::TableContent::kItems : features::TableContent::kContexts;
  match_fields(source, content == "rows" ? features::TableContent::kRows : side,
               options.rating_columns);
  if (content == "items" && fields_.empty()) {
    fail("the items have no column that is a field of the model");
  }
  DimensionCounts dimension_counts(source.table.columns.size(), kUnused);
  for (const features::FieldColumns& field : fields_) {
    const ColumnProperties properties = source.import_column(field.values);
    check_integer_range(field.field, source.table.columns[field.values], properties, encoded);
    dimension_counts[field.values] = properties.dimension_count;
    for (const std::optional<size_t> column : {field.length, field.weights}) {
      if (column) dimension_counts[*column] = source.import_column(*column).dimension_count;
    }
  }
  table_ = std::move(source.table);
  mark_single_lists(dimension_counts);
  broadcast_columns(dimension_counts);
  has_named_columns_ = true;
  encoder_.emplace(model_->loaded, table_, fields_, encoded);
}

void ColumnInput::import_matrix(nb::handle object, bool encoded) {
  const ArrayView matrix = view_matrix(object, storage_);
  size_t width = 0;
  // Past the matrix's last column it only counts, for the message below.
  const auto add_column = [&](uint32_t field, const char* name, size_t column_count) {
    width += column_count;
    if (width > matrix.width) return size_t{0};
    const ArrayView slice = matrix.slice_columns(width - column_count, column_count);
    ImportedColumn imported = import_array(slice, storage_, {name});
    imported.column.name = name;
    check_integer_range(field, imported.column, imported.properties, encoded);
    table_.columns.push_back(std::move(imported.column));
    return table_.columns.size() - 1;
  };
  table_.name = "rows";
  table_.columns.reserve(model_->fields.size());
  fields_ = lay_out_matrix(*model_, add_column);
  if (width != matrix.width) {
    fail("the rows have {} columns, but the model takes {}", matrix.width, width);
  }
  size_ = matrix.rows.size;
  encoder_.emplace(model_->loaded, table_, std::move(fields_), encoded);
}

}  // namespace

std::vector<features::FieldColumns> lay_out_matrix(
    const Model& model, const std::function<size_t(uint32_t, const char*, size_t)>& add_column) {
  std::vector<features::FieldColumns> fields;
  fields.reserve(model.fields.size());
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const Model::Field& field = model.fields[index];
    size_t count = field.info.kind == EDGEFM_FIELD_DENSE ? field.info.size : 1;
    if (field.info.kind == EDGEFM_FIELD_LIST) count = field.encoder.max_length;
    if (count == 0 || field.weight_column.is_valid()) {
      fail(
          "the list '{}' has weights or no maximum length, so a matrix cannot hold it: pass a "
          "dict of columns",
          field.info.name);
    }
    features::FieldColumns columns{index, add_column(index, field.info.name, count)};
    if (field.length_column.is_valid()) {
      const auto earlier = std::ranges::find_if(fields, [&](const features::FieldColumns& other) {
        return other.length && model.fields[other.field].length_column.equal(field.length_column);
      });
      columns.length = earlier != fields.end() ? *earlier->length
                                               : add_column(index, field.encoder.length_column, 1);
    }
    fields.push_back(columns);
  }
  return fields;
}

std::unique_ptr<Input> make_column_input(const Model& model, nb::handle columns, bool encoded,
                                         std::string_view content, nb::handle options) {
  auto input = std::make_unique<ColumnInput>(model);
  input->import_columns(columns, encoded, content, ReadOptions(options));
  return input;
}

std::unique_ptr<Input> make_matrix_input(const Model& model, nb::handle matrix, bool encoded) {
  auto input = std::make_unique<ColumnInput>(model);
  input->import_matrix(matrix, encoded);
  return input;
}

}  // namespace edgefm::python
