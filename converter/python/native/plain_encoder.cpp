#include "native/plain_encoder.h"

#include <algorithm>

#include "io/line_reader.h"
#include "io/table_layout.h"

namespace edgefm::python {
namespace {

// In place of the id of a cell that needs RowEncoder::add_cells.
constexpr uint32_t kUnresolvedId = UINT32_MAX;

// Writes find_id(row) for each row, `stride` apart. Returns false if one is not below `id_count`.
template <typename FindId>
bool write_ids(size_t row_count, uint64_t id_count, uint32_t* ids, size_t stride,
               const FindId& find_id) {
  for (size_t row = 0; row < row_count; ++row) {
    const auto id = static_cast<uint64_t>(find_id(row));  // NOLINT(bugprone-signed-char-misuse)
    if (id >= id_count) return false;
    ids[row * stride] = static_cast<uint32_t>(id);
  }
  return true;
}

// The general path samples every row of a table that is this short.
static_assert(kMaxPlainRowCount <= io::kSampleRowCount);
io::TextFormat infer_text_format(std::span<const io::Value> values) {
  io::TextFormatInference inference({});
  for (const io::Value& value : values) {
    if (value.is_text()) inference.add_cell(trim_whitespace(value.get_text()));
  }
  return inference.get_format();
}

}  // namespace

PlainEncoder::PlainEncoder(const Model& model, bool encoded)
    : model_(&model), encoded_(encoded), encoder_(model.loaded, encoded) {
  for (uint32_t field = 0; field < model.fields.size(); ++field) {
    encoder_.get_reader(field).require_exact_padding();
  }
}

bool PlainEncoder::encode_rows(const PlainTable& table, Block& block) {
  const size_t row_count = table.get_row_count();
  const size_t width = table.get_fields().size();
  is_one_hot_ = width == model_->fields.size();
  values_.clear();
  cells_.clear();
  cell_indices_.resize(width);
  block.ids.resize(row_count * width);
  for (size_t index = 0; index < width; ++index) {
    if (!read_field(table, index, block.ids.data() + index)) return false;
  }
  if (is_one_hot_) {
    block.view_one_hot_rows(row_count, width);
  } else {
    encode_cells(table, block);
  }
  return true;
}

// Writes each row's id or kUnresolvedId, a row's width apart, and keeps the cells of the latter.
bool PlainEncoder::read_field(const PlainTable& table, size_t index, uint32_t* ids) {
  const features::FieldColumns& field = table.get_fields()[index];
  const size_t row_count = table.get_row_count();
  const size_t stride = table.get_fields().size();
  features::ValueReader& reader = encoder_.get_reader(field.field);
  FieldCellIndices& indices = cell_indices_[index];
  if ((field.weights && !read_number_cells(table, *field.weights, indices.weights)) ||
      (field.length && !read_number_cells(table, *field.length, indices.length))) {
    return false;
  }
  const bool is_category = reader.get_info().kind == EDGEFM_FIELD_CATEGORY;
  if (is_category && find_known_ids(table, field, ids)) return true;

  indices.values = cells_.size();
  const size_t first_value = values_.size();
  if (!read_cells(table, field.values)) return false;
  const auto values = std::span(values_).subspan(first_value);
  if (!reader.takes_text() && std::ranges::any_of(values, &io::Value::is_text)) {
    reader.set_text_format(infer_text_format(values));
  }
  if (is_category) return find_ids(reader, std::span(cells_).subspan(indices.values), ids, stride);
  is_one_hot_ = false;
  for (size_t row = 0; row < row_count; ++row) ids[row * stride] = kUnresolvedId;
  return true;
}

// For a category: a shortcut that keeps no cells. Returns false unless every cell is a known
// scalar.
bool PlainEncoder::find_known_ids(const PlainTable& table, const features::FieldColumns& field,
                                  uint32_t* ids) {
  const ArrayView& column = table.get_column(field.values);
  if (column.width != 1) return false;
  features::ValueReader& reader = encoder_.get_reader(field.field);
  const auto write = [&](const auto& find_id) {
    return write_ids(table.get_row_count(), reader.get_info().size, ids, table.get_fields().size(),
                     find_id);
  };
  const bool takes_ids = encoded_ || reader.get_encoder().kind == EDGEFM_ENCODER_NONE;
  if (takes_ids && column.rows.type <= io::ElementType::kUint64) {
    return column.rows.visit_numeric_type([&]<typename Number>(Number) {
      return write([rows = column.rows](size_t row) { return rows.load_element<Number>(row); });
    });
  }
  const auto look_up = [&](const edgefm_value& key) -> int64_t {
    uint32_t id = 0;
    return edgefm_find_id(model_->loaded.get(), field.field, &key, &id) == EDGEFM_OK
               ? id
               : kUnresolvedId;
  };
  return write([&](size_t row) -> int64_t {
    io::Value value;
    if (!read_element(column, row, 0, value)) return kUnresolvedId;
    if (value.is_text()) {
      return reader.takes_text() ? look_up({EDGEFM_VALUE_TEXT, value.length, {value.text}})
                                 : kUnresolvedId;
    }
    if (takes_ids && value.type == io::Value::Type::kInteger) return value.integer;
    reader.clear_texts();
    return look_up(reader.read_value(value));
  });
}

// For weights and lengths, whose text is left to the general path.
bool PlainEncoder::read_number_cells(const PlainTable& table, size_t column, size_t& first_cell) {
  first_cell = cells_.size();
  const size_t first_value = values_.size();
  return read_cells(table, column) &&
         std::ranges::none_of(std::span(values_).subspan(first_value), &io::Value::is_text);
}

// Appends a cell for each row to `cells_`.
bool PlainEncoder::read_cells(const PlainTable& table, size_t column) {
  const ArrayView& array = table.get_column(column);
  const bool may_hold_lists = table.has_named_columns() && holds_objects(array) && array.width == 1;
  for (size_t row = 0; row < table.get_row_count(); ++row) {
    const size_t first = values_.size();
    bool is_list = array.width != 1;
    for (size_t item = 0; item < array.width; ++item) {
      if (read_element(array, row, item, values_.emplace_back())) continue;
      values_.pop_back();
      if (!may_hold_lists || !append_items(array.rows.load_element<PyObject*>(row))) return false;
      is_list = true;
    }
    cells_.push_back({first, values_.size() - first, is_list});
  }
  return true;
}

bool PlainEncoder::append_items(PyObject* sequence) {
  const std::optional<ArrayView> items = view_plain_vector(sequence);
  for (size_t index = 0; items && index < items->rows.size; ++index) {
    if (!read_element(*items, index, 0, values_.emplace_back())) return false;
  }
  return items.has_value();
}

// For a category.
bool PlainEncoder::find_ids(features::ValueReader& reader, std::span<const CellRange> cells,
                            uint32_t* ids, size_t stride) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].is_list) return false;
    reader.clear_texts();
    const std::optional<uint32_t> id = reader.find_id(reader.read_value(values_[cells[row].first]));
    if (id && *id >= reader.get_info().size) return false;  // a padding id that has no table row
    ids[row * stride] = id.value_or(kUnresolvedId);
    is_one_hot_ &= id.has_value();
  }
  return true;
}

void PlainEncoder::encode_cells(const PlainTable& table, Block& block) {
  const std::span<const features::FieldColumns> fields = table.get_fields();
  const uint32_t* next_id = block.ids.data();
  encoder_.start(block.batch, block.unknown);
  for (size_t row = 0; row < table.get_row_count(); ++row) {
    const auto get_cell = [&](size_t first_cell) {
      const CellRange& range = cells_[first_cell + row];
      return features::Cell{std::span(values_).subspan(range.first, range.count), range.is_list};
    };
    for (size_t index = 0; index < fields.size(); ++index) {
      if (const uint32_t id = *next_id++; id != kUnresolvedId) {
        encoder_.add_id(fields[index].field, id);
        continue;
      }
      features::FieldCells cells{get_cell(cell_indices_[index].values)};
      if (fields[index].weights) cells.weights = get_cell(cell_indices_[index].weights);
      if (fields[index].length) cells.length = get_cell(cell_indices_[index].length);
      encoder_.add_cells(fields[index].field, cells);
    }
    encoder_.end_row();
  }
  encoder_.finish();
  block.views.resize(table.get_row_count());
  for (size_t row = 0; row < block.views.size(); ++row) {
    block.views[row] =
        inference::omit_default_arrays(block.batch[row], model_->loaded.info().field_count);
  }
}

}  // namespace edgefm::python
