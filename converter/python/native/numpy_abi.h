// Reads and creates NumPy arrays through NumPy's C ABI, which takes a fraction of the time of the
// buffer protocol. The declarations are common to NumPy 1 and 2, so the build needs no NumPy.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "native/column_import.h"

namespace edgefm::python {

// Imports NumPy. Returns false if its ABI version is unknown; the functions below then recognize no
// object, and NewArray must not be used.
bool load_numpy_abi();

// Set by load_numpy_abi().
inline struct NumpyClasses {
  PyTypeObject* ndarray;
  PyTypeObject* int32;
  PyTypeObject* int64;
} numpy_classes;

// Not true of subclasses.
inline bool is_exact_ndarray(PyObject* object) { return Py_TYPE(object) == numpy_classes.ndarray; }

// Returns false unless `object` is exactly a numpy.int64 or a numpy.int32.
inline bool read_numpy_integer(PyObject* object, int64_t& integer) {
  const void* const stored = object + 1;  // a scalar's value follows its header
  if (Py_TYPE(object) == numpy_classes.int64) {
    integer = *static_cast<const int64_t*>(stored);
  } else if (Py_TYPE(object) == numpy_classes.int32) {
    integer = *static_cast<const int32_t*>(stored);
  } else {
    return false;
  }
  return true;
}

// Returns nullopt unless `object` is exactly an ndarray, of one or two dimensions, that holds
// booleans, integers, float32, float64 or objects in native byte order. The view owns nothing.
std::optional<ArrayView> view_ndarray(PyObject* object);

// The values are NumPy's type numbers.
enum class NumpyType : uint8_t {
  kInt32 = 5,
  kInt64 = sizeof(long) == sizeof(int64_t) ? 7 : 9,
  kUint64 = kInt64 + 1,
  kFloat32 = 11,
  kObject = 17,
};

// A C-contiguous array, whose elements the caller must initialize.
struct NewArray {
  NewArray(NumpyType type, std::initializer_list<Py_ssize_t> shape);

  nb::object object;
  void* data;
};

}  // namespace edgefm::python
