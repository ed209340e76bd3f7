#include "native/plain_entries.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <type_traits>

namespace edgefm::python {
namespace {

bool are_all_ones(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 1; });
}

// With `is_dense`, each row whose values are all 1 omits them, as in DenseInput. Otherwise all rows
// or none do, as in EntryInput.
void view_entries(bool is_dense, Block& block) {
  const model::RowBatch& entries = block.batch;
  const bool is_binary = are_all_ones(entries.values);
  block.views.resize(entries.size());
  size_t begin = 0;
  for (size_t row = 0; row < entries.size(); begin = entries.ends[row++]) {
    const auto values = std::span(entries.values).subspan(begin, entries.ends[row] - begin);
    block.views[row] = {entries.ids.data() + begin,
                        is_binary || (is_dense && are_all_ones(values)) ? nullptr : values.data(),
                        entries.fields.empty() ? nullptr : entries.fields.data() + begin,
                        static_cast<uint32_t>(values.size())};
  }
}

// Replaces the ids, values and ends of `entries` with the cells that are not 0. load_cell(row,
// column) returns a number. Returns false if one is not finite as a float32.
template <typename LoadCell>
bool compress_rows(size_t row_count, size_t width, const LoadCell& load_cell,
                   model::RowBatch& entries) {
  entries.clear();
  for (size_t row = 0; row < row_count; ++row) {
    for (size_t column = 0; column < width; ++column) {
      const auto cell = load_cell(row, column);
      if (cell == 0) continue;
      const auto value = static_cast<float>(cell);
      if (!std::isfinite(value) || value == 0) return false;
      entries.ids.push_back(static_cast<uint32_t>(column));
      entries.values.push_back(value);
    }
    entries.end_row();
  }
  return true;
}

bool compress_matrix(const ArrayView& matrix, model::RowBatch& entries) {
  const io::ValueArray rows = matrix.rows;
  if (!rows.is_numeric()) {
    const auto load_cell = [&](size_t row, size_t column) -> double {
      io::Value value;
      if (!read_element(matrix, row, column, value) || value.is_text()) return NAN;
      return value.to_double();
    };
    return compress_rows(rows.size, matrix.width, load_cell, entries);
  }
  return rows.visit_numeric_type([&]<typename Number>(Number) {
    const auto load_cell = [rows, stride = matrix.item_stride](size_t row, size_t column) {
      return rows.load_element<Number>(row, static_cast<ptrdiff_t>(column) * stride);
    };
    return compress_rows(rows.size, matrix.width, load_cell, entries);
  });
}

// Whether all elements of `numbers` are integers from 0.
bool holds_field_numbers(const ArrayView& numbers) {
  if (holds_objects(numbers)) {
    io::Value value;
    for (size_t index = 0; index < numbers.rows.size; ++index) {
      auto* const object = numbers.rows.load_element<PyObject*>(index);
      if (!PyLong_CheckExact(object) || !read_int64(object, value) || value.integer < 0) {
        return false;
      }
    }
    return true;
  }
  if (numbers.rows.type > io::ElementType::kUint64) return false;
  return numbers.rows.visit_numeric_type([rows = numbers.rows]<typename Number>(Number) {
    if constexpr (std::is_signed_v<Number>) {
      for (size_t index = 0; index < rows.size; ++index) {
        if (rows.load_element<Number>(index) < 0) return false;
      }
    }
    return true;
  });
}

}  // namespace

PlainEntries::PlainEntries(const Model& model) : model_(&model), field_offsets_{0} {
  for (const Model::Field& field : model.fields) {
    field_offsets_.push_back(field_offsets_.back() + field.info.size);
  }
}

bool PlainEntries::read_sparse_rows(PyObject* rows, PyObject* fields, Block& block) {
  const std::optional<size_t> column_count = sparse_reader_.copy_entries(rows, block.batch);
  if (!column_count) return false;
  if (model_->fields.empty() ? !assign_fields(fields, *column_count, block)
                             : !split_one_hot_columns(*column_count, block.batch)) {
    return false;
  }
  view_entries(false, block);
  return true;
}

bool PlainEntries::read_dense_rows(PyObject* rows, PyObject* fields, Block& block) {
  // Beyond this, the general path compresses faster, and without the GIL.
  constexpr size_t kMaxBatchCellCount = 2048;
  const std::optional<ArrayView> matrix = view_plain_matrix(rows, cells_);
  if (!matrix || matrix->width != model_->loaded.info().feature_count ||
      (matrix->rows.size > 1 && matrix->rows.size * matrix->width > kMaxBatchCellCount) ||
      !compress_matrix(*matrix, block.batch) || block.batch.ids.empty() ||
      !assign_fields(fields, matrix->width, block)) {
    return false;
  }
  view_entries(true, block);
  return true;
}

// For per-field ids: replaces each column index with a field and an id in it.
bool PlainEntries::split_one_hot_columns(size_t column_count, model::RowBatch& entries) const {
  if (column_count != field_offsets_.back() || std::ranges::contains(entries.values, 0.0F)) {
    return false;
  }
  entries.fields.resize(entries.ids.size());
  size_t entry = 0;
  for (const size_t end : entries.ends) {
    for (uint16_t field = 0; entry < end; ++entry) {
      while (entries.ids[entry] >= field_offsets_[field + 1]) ++field;
      entries.fields[entry] = field;
      entries.ids[entry] -= static_cast<uint32_t>(field_offsets_[field]);
    }
  }
  return true;
}

// For global ids: sets the fields of an FFM's entries, and counts the unknown entries.
bool PlainEntries::assign_fields(PyObject* fields, size_t column_count, Block& block) const {
  const edgefm_info& info = model_->loaded.info();
  model::RowBatch& entries = block.batch;
  entries.fields.clear();
  if (info.kind == EDGEFM_KIND_FFM && fields == Py_None) {
    if (column_count != info.field_count) return false;
    entries.fields.assign(entries.ids.begin(), entries.ids.end());
  } else if (info.kind == EDGEFM_KIND_FFM) {
    const std::optional<ArrayView> numbers = view_plain_vector(fields);
    if (!numbers || numbers->rows.size != column_count ||
        (holds_objects(*numbers) && is_exact_ndarray(fields)) || !holds_field_numbers(*numbers)) {
      return false;
    }
    for (const uint32_t column : entries.ids) {
      io::Value number;
      if (!read_element(*numbers, column, 0, number) || number.unsigned_integer > UINT16_MAX) {
        return false;
      }
      entries.fields.push_back(static_cast<uint16_t>(number.integer));
    }
  }
  block.unknown.count_ids(model_->loaded, entries.ids.data(),
                          entries.fields.empty() ? nullptr : entries.fields.data(),
                          entries.ids.size());
  return true;
}

}  // namespace edgefm::python
