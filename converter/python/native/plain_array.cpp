#include "native/plain_array.h"

namespace edgefm::python {
namespace {

std::optional<ArrayView> view_nested_rows(std::span<PyObject* const> rows,
                                          std::vector<PyObject*>& cells) {
  if (rows.size() > kMaxPlainRowCount) return std::nullopt;
  const size_t width = get_items(rows[0]).size();
  cells.clear();
  for (PyObject* const row : rows) {
    if (!is_list_or_tuple(row) || get_items(row).size() != width) return std::nullopt;
    cells.append_range(get_items(row));
  }
  ArrayView matrix = view_objects(cells.data(), rows.size(), width);
  matrix.width = width;
  matrix.item_stride = sizeof(PyObject*);
  return matrix;
}

}  // namespace

std::optional<ArrayView> view_plain_vector(PyObject* object) {
  if (is_list_or_tuple(object)) {
    return view_objects(get_items(object).data(), get_items(object).size());
  }
  const std::optional<ArrayView> array = view_ndarray(object);
  return array && array->dimension_count == 1 ? array : std::nullopt;
}

std::optional<ArrayView> view_plain_matrix(PyObject* object, std::vector<PyObject*>& cells) {
  const bool is_list = is_list_or_tuple(object);
  if (is_list && Py_SIZE(object) != 0 && is_list_or_tuple(get_items(object)[0])) {
    return view_nested_rows(get_items(object), cells);
  }
  std::optional<ArrayView> matrix = is_list ? view_plain_vector(object) : view_ndarray(object);
  if (matrix) matrix->reshape_vector_to_row();
  if (matrix && (matrix->rows.size == 0 || matrix->rows.size > kMaxPlainRowCount)) matrix.reset();
  return matrix;
}

}  // namespace edgefm::python
