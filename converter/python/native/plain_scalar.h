// Converts the Python scalars that need neither Python code nor an error message.
#pragma once

#include <string_view>

#include "io/value.h"
#include "native/numpy_abi.h"

namespace edgefm::python {

inline bool read_int64(PyObject* integer, io::Value& value) {
  int overflow = 0;
  value = io::Value::from_integer(PyLong_AsLongLongAndOverflow(integer, &overflow));
  return overflow == 0;
}

// For None, bool, an int that fits int64, a str that UTF-8 can encode, float, and NumPy's integers
// and float32. Returns false for any other object. Text is a view of `object`.
inline bool read_scalar(PyObject* object, io::Value& value) {
  if (PyUnicode_Check(object)) {
    Py_ssize_t length = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(object, &length);
    if (text == nullptr) {
      PyErr_Clear();
      return false;
    }
    value = io::Value::from_text({text, static_cast<size_t>(length)});
  } else if (PyBool_Check(object)) {
    value = io::Value::from_boolean(object == Py_True);
  } else if (PyLong_Check(object)) {
    return read_int64(object, value);
  } else if (int64_t integer = 0; read_numpy_integer(object, integer)) {
    value = io::Value::from_integer(integer);
  } else if (object == Py_None) {
    value = io::Value::from_none();
  } else if (PyFloat_Check(object)) {
    value = io::Value::from_float64(PyFloat_AS_DOUBLE(object));
  } else if (const std::string_view type_name = Py_TYPE(object)->tp_name;
             type_name.starts_with("numpy.int") || type_name.starts_with("numpy.uint")) {
    return read_int64(nb::int_(nb::handle(object)).ptr(), value);
  } else if (type_name == "numpy.float32") {
    value = io::Value::from_float32(nb::cast<float>(nb::handle(object)));
  } else {
    return false;
  }
  return true;
}

// As read_scalar, but false for a class defined in Python, whose methods could run or be consulted.
inline bool read_plain_scalar(PyObject* object, io::Value& value) {
  return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) != 0 &&
         read_scalar(object, value);
}

}  // namespace edgefm::python
