// A method descriptor that offers a call to the model's FastPath, and forwards a declined call to
// the Python function unchanged. A Python frame would cost as much as the whole fast path.
#include <Python.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "native/fast_path.h"
#include "native/plain_array.h"

namespace edgefm::python {
namespace {

// Interned, and never released.
struct InternedNames {
  PyObject* fast_path;
  PyObject* default_ranker;
  PyObject* raw;
  PyObject* encoded;
  PyObject* fields;
  PyObject* on_unknown;
  PyObject* threads;
  PyObject* top;
  PyObject* exclude;
  PyObject* warn;
} interned_names;

struct FastMethod {
  PyObject header;
  vectorcallfunc vectorcall;
  PyObject* attributes;  // __dict__
  PyObject* function;
  // For predict, edgefm.inputs.report_unknown. For rank, edgefm.Ranking.
  PyObject* result_handler;
  bool is_rank;
};

FastMethod& get_method(PyObject* object) { return *reinterpret_cast<FastMethod*>(object); }

struct CallOptions : FastOptions {
  PyObject* on_unknown = interned_names.warn;
};

// The parsers return false for a value that the Python function has to check.

bool parse_flag(PyObject* value, bool& flag) {
  flag = value == Py_True;
  return PyBool_Check(value);
}

bool parse_positive_integer(PyObject* value, uint32_t& integer) {
  io::Value number;
  if (!PyLong_CheckExact(value) || !read_int64(value, number)) return false;
  integer = static_cast<uint32_t>(number.integer);
  return number.integer >= 1 && number.integer <= UINT32_MAX;
}

bool parse_on_unknown(PyObject* value, CallOptions& options) {
  if (!PyUnicode_CheckExact(value)) return false;
  const auto equals = [value](const char* text) {
    return PyUnicode_CompareWithASCIIString(value, text) == 0;
  };
  options.on_unknown = value;
  options.ignores_unknown = equals("ignore");
  return options.ignores_unknown || equals("warn") || equals("error");
}

// The keywords in a call's source text are interned, so `name` is compared by identity.
bool parse_keyword(PyObject* name, PyObject* value, bool is_rank, CallOptions& options) {
  if (name == interned_names.raw) return parse_flag(value, options.raw);
  if (name == interned_names.encoded) return parse_flag(value, options.encoded);
  if (name == interned_names.on_unknown) return parse_on_unknown(value, options);
  if (name == interned_names.threads) {
    uint32_t thread_count = 0;  // a small input takes one thread in any case
    return value == Py_None || parse_positive_integer(value, thread_count);
  }
  if (is_rank && name == interned_names.top) return parse_positive_integer(value, options.top);
  if (is_rank && name == interned_names.exclude) {
    options.exclude = value;
    return true;
  }
  options.fields = value;
  return name == interned_names.fields;
}

// `arguments` has the model, the rows, for rank optionally `top`, and then the keywords' values.
bool parse_arguments(PyObject* const* arguments, size_t positional_count, PyObject* keywords,
                     bool is_rank, CallOptions& options) {
  const bool has_top = is_rank && positional_count == 3;
  if (has_top ? !parse_positive_integer(arguments[2], options.top) : positional_count != 2) {
    return false;
  }
  if (keywords == nullptr) return true;
  PyObject* const* value = arguments + positional_count;
  return std::ranges::all_of(get_items(keywords), [&](PyObject* name) {
    return !(has_top && name == interned_names.top) &&
           parse_keyword(name, *value++, is_rank, options);
  });
}

// Null until the general path has cached the ranker, or if it has failed to.
nb::object find_default_ranker(PyObject* model) {
  const nb::object attributes = nb::steal(PyObject_GenericGetDict(model, nullptr));
  if (!attributes.is_valid()) throw nb::python_error();
  return nb::borrow(PyDict_GetItem(attributes.ptr(), interned_names.default_ranker));
}

// Returns a null object or throws an Error to decline the call.
nb::object run_fast_path(const FastMethod& method, PyObject* model, PyObject* rows,
                         const CallOptions& options) {
  const nb::object owner = find_attribute(model, interned_names.fast_path);
  FastPath* fast_path = nullptr;
  if (!owner.is_valid() || !nb::try_cast(owner, fast_path, false) || fast_path == nullptr) {
    return {};
  }
  if (method.is_rank) {
    const nb::object ranker = find_default_ranker(model);
    if (!ranker.is_valid()) return {};
    return fast_path->rank(rows, ranker, options, method.result_handler);
  }
  std::string unknown;
  nb::object scores = fast_path->predict(rows, options, unknown);
  if (!unknown.empty()) {
    const nb::handle report_unknown = method.result_handler;
    report_unknown(to_str(unknown), nb::handle(options.on_unknown));
  }
  return scores;
}

PyObject* call_method(PyObject* self, PyObject* const* arguments, size_t flagged_count,
                      PyObject* keywords) noexcept {
  const FastMethod& method = get_method(self);
  const auto positional_count = static_cast<size_t>(PyVectorcall_NARGS(flagged_count));
  nb::object result;
  try {
    if (CallOptions options;
        parse_arguments(arguments, positional_count, keywords, method.is_rank, options)) {
      result = run_fast_path(method, arguments[0], arguments[1], options);
    }
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::exception&) {
    result.reset();  // the general path reports the failure
  }
  if (result.is_valid()) return result.release().ptr();
  return PyObject_Vectorcall(method.function, arguments, flagged_count, keywords);
}

PyObject* bind_method(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  if (instance == nullptr || instance == Py_None) return Py_NewRef(self);
  return PyMethod_New(self, instance);
}

// Pickled by name, as a function is.
PyObject* reduce_method(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

int traverse_method(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(get_method(self).attributes);
  Py_VISIT(get_method(self).function);
  Py_VISIT(get_method(self).result_handler);
  return 0;
}

void destroy_method(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(get_method(self).attributes);
  Py_XDECREF(get_method(self).function);
  Py_XDECREF(get_method(self).result_handler);
  type->tp_free(self);
  Py_DECREF(type);
}

nb::object create_method_type() {
  static std::array<PyMemberDef, 3> members = {
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(FastMethod, vectorcall), READONLY, nullptr},
       {"__dictoffset__", T_PYSSIZET, offsetof(FastMethod, attributes), READONLY, nullptr}}};
  static std::array<PyGetSetDef, 2> properties = {
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods = {
      {{"__reduce__", reduce_method, METH_NOARGS, nullptr}}};
  std::array<PyType_Slot, 8> slots = {{{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                       {Py_tp_descr_get, reinterpret_cast<void*>(bind_method)},
                                       {Py_tp_traverse, reinterpret_cast<void*>(traverse_method)},
                                       {Py_tp_dealloc, reinterpret_cast<void*>(destroy_method)},
                                       {Py_tp_members, members.data()},
                                       {Py_tp_getset, properties.data()},
                                       {Py_tp_methods, methods.data()}}};
  PyType_Spec specification = {"edgefm._native.FastMethod", sizeof(FastMethod), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE |
                                   Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_VECTORCALL |
                                   Py_TPFLAGS_METHOD_DESCRIPTOR,
                               slots.data()};
  nb::object type = nb::steal(PyType_FromSpec(&specification));
  if (!type.is_valid()) throw nb::python_error();
  return type;
}

// Returns `function` itself if NumPy's ABI is unknown.
template <bool IsRank>
nb::object wrap_function(nb::handle function, nb::handle result_handler) {
  if (!load_numpy_abi()) return nb::borrow(function);
  const nb::object type = create_method_type();
  nb::object object =
      nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  if (!object.is_valid()) throw nb::python_error();
  FastMethod& method = get_method(object.ptr());
  method.vectorcall = call_method;
  method.function = Py_NewRef(function.ptr());
  method.result_handler = Py_NewRef(result_handler.ptr());
  method.is_rank = IsRank;
  nb::module_::import_("functools").attr("update_wrapper")(object, function);
  return object;
}

}  // namespace

void bind_fast_path(nb::module_& module) {
  const auto intern = [](const char* name) { return intern_string(name).release().ptr(); };
  interned_names = {.fast_path = intern("_fast_path"),
                    .default_ranker = intern("_default_ranker"),
                    .raw = intern("raw"),
                    .encoded = intern("encoded"),
                    .fields = intern("fields"),
                    .on_unknown = intern("on_unknown"),
                    .threads = intern("threads"),
                    .top = intern("top"),
                    .exclude = intern("exclude"),
                    .warn = intern("warn")};
  nb::class_<FastPath>(module, "FastPath").def(nb::init<const Model&>(), nb::keep_alive<1, 2>());
  module.def("wrap_predict", &wrap_function<false>);
  module.def("wrap_rank", &wrap_function<true>);
}

}  // namespace edgefm::python
