// Views of ndarrays, lists and tuples. They own nothing, so they are valid only until Python code
// runs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "native/numpy_abi.h"
#include "native/plain_scalar.h"

namespace edgefm::python {

// The fast path's limit. From here on, the general path's fixed cost is a small share of a call.
inline constexpr size_t kMaxPlainRowCount = 64;

inline bool is_list_or_tuple(PyObject* object) {
  return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

inline bool is_plain_sequence(PyObject* object) {
  return is_list_or_tuple(object) || is_exact_ndarray(object);
}

// For a list or a tuple.
inline std::span<PyObject* const> get_items(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(Py_SIZE(sequence))};
}

// A vector of `count` objects that are `step` elements apart.
inline ArrayView view_objects(PyObject* const* objects, size_t count, size_t step = 1) {
  return {.rows = {.data = reinterpret_cast<const char*>(objects),
                   .size = count,
                   .stride = static_cast<ptrdiff_t>(step * sizeof(PyObject*))}};
}

inline bool holds_objects(const ArrayView& array) {
  return array.rows.type == io::ElementType::kValue;
}

// Returns false if the element is not a plain scalar.
inline bool read_element(const ArrayView& array, size_t row, size_t item, io::Value& value) {
  const ptrdiff_t offset = static_cast<ptrdiff_t>(item) * array.item_stride;
  if (holds_objects(array)) {
    return read_plain_scalar(array.rows.load_element<PyObject*>(row, offset), value);
  }
  value = array.rows.get_value(row, offset);
  return true;
}

// For a list, a tuple or an ndarray of one dimension.
std::optional<ArrayView> view_plain_vector(PyObject* object);

// For an ndarray, or a list or tuple of rows of equal length, with 1 to kMaxPlainRowCount rows. A
// vector is one row. The result may point into `cells`.
std::optional<ArrayView> view_plain_matrix(PyObject* object, std::vector<PyObject*>& cells);

}  // namespace edgefm::python
