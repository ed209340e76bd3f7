// Recognizes a few rows in built-in containers and ndarrays, for a model with per-field ids.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "native/model.h"
#include "native/plain_array.h"

namespace edgefm::python {

// Reused from call to call, since the next table usually has the same column names.
class PlainTable {
 public:
  // The model must outlive it.
  PlainTable(const Model& model, features::TableContent content);

  // Views a dict, a list of dicts with the same keys, or a matrix, until Python code runs. Returns
  // false or throws an Error for any input that needs the general path. Cells are not examined.
  bool view_rows(PyObject* rows);

  size_t get_row_count() const { return row_count_; }
  // False for a matrix.
  bool has_named_columns() const { return has_named_columns_; }
  std::span<const features::FieldColumns> get_fields() const {
    return has_named_columns_ ? named_fields_ : matrix_fields_;
  }
  // For a column of get_fields().
  const ArrayView& get_column(size_t index) const { return columns_[index]; }

 private:
  bool view_dict(PyObject* dict);
  bool view_columns();
  bool view_column(size_t index);
  bool view_record_list(PyObject* records);
  void view_records(size_t record_count);
  bool view_matrix_columns(PyObject* object);
  bool append_values(PyObject* dict);
  bool match_keys(nb::handle dict);

  const Model* model_;
  features::TableContent content_;
  std::vector<nb::object> keys_;  // of the last dict
  std::vector<features::FieldColumns> named_fields_;
  // Both are empty until the first matrix.
  std::vector<features::FieldColumns> matrix_fields_;
  std::vector<size_t> matrix_offsets_;  // of each column, and of the end

  size_t row_count_ = 0;
  bool has_named_columns_ = false;
  std::vector<PyObject*> cells_;
  std::vector<ArrayView> columns_;
};

}  // namespace edgefm::python
