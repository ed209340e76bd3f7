#include "native/plain_table.h"

#include <algorithm>

#include "native/imported_table.h"

namespace edgefm::python {
namespace {

// The keys of dicts that were parsed from JSON are equal but not identical.
bool is_same_key(PyObject* key, PyObject* other) {
  return key == other || (PyUnicode_CheckExact(key) && PyUnicode_CheckExact(other) &&
                          PyUnicode_Compare(key, other) == 0);
}

bool starts_with_dict(PyObject* object) {
  return is_list_or_tuple(object) && Py_SIZE(object) != 0 &&
         PyDict_CheckExact(get_items(object)[0]);
}

}  // namespace

PlainTable::PlainTable(const Model& model, features::TableContent content)
    : model_(&model), content_(content) {}

bool PlainTable::view_rows(PyObject* rows) {
  const bool is_dict = PyDict_CheckExact(rows);
  has_named_columns_ = is_dict || starts_with_dict(rows);
  if (!has_named_columns_) return view_matrix_columns(rows);
  return is_dict ? view_dict(rows) : view_record_list(rows);
}

// Appends to `cells_`. Returns false unless the keys are `keys_`, in order.
bool PlainTable::append_values(PyObject* dict) {
  if (keys_.empty() || static_cast<size_t>(PyDict_GET_SIZE(dict)) != keys_.size()) return false;
  Py_ssize_t position = 0;
  for (const nb::object& expected_key : keys_) {
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    PyDict_Next(dict, &position, &key, &value);
    if (!is_same_key(key, expected_key.ptr())) return false;
    cells_.push_back(value);
  }
  return true;
}

// Replaces `keys_` and their fields, and clears `cells_`. The garbage collector may run.
bool PlainTable::match_keys(nb::handle dict) {
  cells_.clear();
  keys_.clear();
  for (const auto item : nb::borrow<nb::dict>(dict)) {
    if (!PyUnicode_CheckExact(item.first.ptr()) && !PyLong_CheckExact(item.first.ptr())) {
      return false;
    }
  }
  ColumnStorage storage;
  const ImportedTable source(dict, "rows", storage);
  if (source.table.columns.empty()) return false;
  named_fields_ = features::find_field_columns(model_->loaded, source.make_layout(), content_);
  keys_.reserve(source.table.columns.size());
  for (size_t index = 0; index < source.table.columns.size(); ++index) {
    keys_.push_back(nb::borrow(source.get_key(index)));
  }
  return true;
}

bool PlainTable::view_dict(PyObject* dict) {
  cells_.clear();
  if (!append_values(dict) && !(match_keys(dict) && append_values(dict))) return false;
  bool has_scalar_field = false;
  bool has_matching_shapes = true;
  for (const features::FieldColumns& field : named_fields_) {
    const bool is_sequence = is_plain_sequence(cells_[field.values]);
    if (model_->fields[field.field].takes_one_value()) {
      if (is_sequence) return view_columns();
      has_scalar_field = true;
    }
    has_matching_shapes &=
        (!field.weights || is_plain_sequence(cells_[*field.weights]) == is_sequence) &&
        (!field.length || !is_plain_sequence(cells_[*field.length]));
  }
  if (!has_scalar_field) return view_columns();
  // All single-value fields are scalars, so the dict is one record.
  view_records(1);
  return has_matching_shapes;
}

// For a dict of columns, whose values are in `cells_`.
bool PlainTable::view_columns() {
  row_count_ = 0;
  columns_.resize(keys_.size());
  for (const features::FieldColumns& field : named_fields_) {
    if (!view_column(field.values) || (field.weights && !view_column(*field.weights)) ||
        (field.length && !view_column(*field.length))) {
      return false;
    }
    const bool lacks_lengths =
        !field.length && model_->fields[field.field].length_column.is_valid();
    if (lacks_lengths && columns_[field.values].width != 1) return false;
  }
  row_count_ = std::max<size_t>(row_count_, 1);
  return true;
}

// Sets `row_count_` if it is 0 and the column is a sequence. A scalar is broadcast.
bool PlainTable::view_column(size_t index) {
  PyObject* const object = cells_[index];
  if (!is_plain_sequence(object)) {
    columns_[index] = view_objects(&cells_[index], 1, 0);
    return true;
  }
  const std::optional<ArrayView> column =
      is_list_or_tuple(object) ? view_plain_vector(object) : view_ndarray(object);
  if (!column || column->width == 0 || column->rows.size == 0) return false;
  columns_[index] = *column;
  if (row_count_ == 0) row_count_ = column->rows.size;
  return column->rows.size == row_count_ && row_count_ <= kMaxPlainRowCount;
}

bool PlainTable::view_record_list(PyObject* records) {
  if (get_items(records).size() > kMaxPlainRowCount) return false;
  const auto append_records = [&] {
    return std::ranges::all_of(get_items(records), [this](PyObject* record) {
      return PyDict_CheckExact(record) && append_values(record);
    });
  };
  cells_.clear();
  if (!append_records()) {
    const bool first_record_matches = !keys_.empty() && cells_.size() >= keys_.size();
    if (first_record_matches) return false;
    const nb::object first_record = nb::borrow(get_items(records)[0]);
    if (!match_keys(first_record) || !append_records()) return false;
  }
  view_records(get_items(records).size());
  return true;
}

// For records whose values are concatenated in `cells_`.
void PlainTable::view_records(size_t record_count) {
  row_count_ = record_count;
  columns_.resize(keys_.size());
  for (size_t index = 0; index < keys_.size(); ++index) {
    columns_[index] = view_objects(cells_.data() + index, record_count, keys_.size());
  }
}

bool PlainTable::view_matrix_columns(PyObject* object) {
  const std::optional<ArrayView> matrix = view_plain_matrix(object, cells_);
  if (!matrix) return false;
  if (matrix_fields_.empty()) {
    matrix_offsets_ = {0};
    matrix_fields_ = lay_out_matrix(*model_, [this](uint32_t, const char*, size_t column_count) {
      matrix_offsets_.push_back(matrix_offsets_.back() + column_count);
      return matrix_offsets_.size() - 2;
    });
  }
  if (matrix->width != matrix_offsets_.back()) return false;
  row_count_ = matrix->rows.size;
  columns_.resize(matrix_offsets_.size() - 1);
  for (size_t index = 0; index < columns_.size(); ++index) {
    const size_t offset = matrix_offsets_[index];
    columns_[index] = matrix->slice_columns(offset, matrix_offsets_[index + 1] - offset);
  }
  return true;
}

}  // namespace edgefm::python
