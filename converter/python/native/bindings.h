// Declarations shared by the parts of the extension module.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace edgefm::python {

namespace nb = nanobind;

template <typename T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename T>
std::vector<T> copy_to_vector(const Vector<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <typename T>
nb::object to_numpy(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      owned.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>* vector = owned.release();
  return nb::ndarray<nb::numpy, T, nb::ndim<1>>(vector->data(), {vector->size()}, owner).cast();
}

// Messages and names may quote bytes that are not UTF-8.
inline nb::str to_str(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

inline nb::object intern_string(const char* text) {
  nb::object string = nb::steal(PyUnicode_InternFromString(text));
  if (!string.is_valid()) throw nb::python_error();
  return string;
}

// Returns a null object if `object` has no attribute `name`.
inline nb::object find_attribute(nb::handle object, nb::handle name) {
  nb::object attribute = nb::steal(PyObject_GetAttr(object.ptr(), name.ptr()));
  if (attribute.is_valid()) return attribute;
  if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return attribute;
}

// `names` are in the order of the enumeration.
template <typename Enum>
Enum parse_enum(nb::handle name, std::string_view what,
                std::initializer_list<std::string_view> names) {
  const std::string text = nb::str(name).c_str();
  std::string choices;
  int index = 0;
  for (const std::string_view candidate : names) {
    if (candidate == text) return static_cast<Enum>(index);
    choices.append(index++ == 0 ? "" : ", ").append(candidate);
  }
  fail("{} is one of {}, not '{}'", what, choices, text);
}

void bind_model(nb::module_& module);
void bind_fast_path(nb::module_& module);
void bind_conversion(nb::module_& module);
void bind_patches(nb::module_& module);
void bind_training(nb::module_& module);
void bind_ranking(nb::module_& module);
void bind_evaluation(nb::module_& module);
void bind_new_user(nb::module_& module);

}  // namespace edgefm::python
