// Python's scalars, sequences and arrays as columns of the column table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/column_table.h"
#include "native/column_storage.h"

namespace edgefm::python {

struct ColumnProperties {
  // 0 for a scalar, 1 for a sequence, whose elements may be lists, and 2 for a matrix.
  int dimension_count = 1;
  // The first row with an integer beyond 64 bits. The column holds its digits as text.
  std::optional<size_t> large_integer_row{};
};

struct ImportedColumn {
  io::TableColumn column{};
  ColumnProperties properties{};
};

// The name of the imported object in error messages.
struct ObjectName {
  std::string_view name;
  bool is_column = true;  // otherwise an argument

  std::string describe() const {
    return is_column ? std::format("column '{}'", name) : std::string(name);
  }
};

// A buffer of at most two dimensions.
struct ArrayView {
  // The first element of each row. kValue stands for PyObject*.
  io::ValueArray rows;
  size_t width = 1;
  ptrdiff_t item_stride = 0;
  int dimension_count = 1;

  ArrayView slice_columns(size_t first, size_t count) const {
    ArrayView slice = *this;
    slice.rows.data += static_cast<ptrdiff_t>(first) * item_stride;
    slice.width = count;
    return slice;
  }

  // Has no effect unless the array has one dimension.
  void reshape_vector_to_row() {
    if (dimension_count != 1) return;
    width = std::exchange(rows.size, 1);
    item_stride = std::exchange(rows.stride, 0);
  }
};

// These require the GIL. Their errors name the object, and the row if there is one.

ImportedColumn import_column(nb::handle object, ColumnStorage& storage, ObjectName name);

// A vector is viewed as one row.
ArrayView view_matrix(nb::handle array, ColumnStorage& storage);
ImportedColumn import_array(const ArrayView& array, ColumnStorage& storage, ObjectName name);

}  // namespace edgefm::python
