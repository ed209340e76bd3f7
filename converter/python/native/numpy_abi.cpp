#include "native/numpy_abi.h"

#include <array>
#include <bit>
#include <utility>

namespace edgefm::python {
namespace {

// The leading members of PyArray_Descr.
struct NumpyDescriptor {
  PyObject header;
  PyTypeObject* scalar_type;
  char kind;
  char type_code;
  char byte_order;
  char flags;
  int type_number;
};

// The leading members of PyArrayObject.
struct NumpyArray {
  PyObject header;
  char* data;
  int dimension_count;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;
  PyObject* base;
  const NumpyDescriptor* descriptor;
};

// PyArray_DescrFromType and PyArray_NewFromDescr.
struct NumpyApi {
  PyObject* (*get_descriptor)(int type_number);
  PyObject* (*create_array)(PyTypeObject* type, PyObject* descriptor, int dimension_count,
                            const Py_ssize_t* shape, const Py_ssize_t* strides, void* data,
                            int flags, PyObject* prototype);
} numpy_api;

std::optional<io::ElementType> find_element_type(const NumpyDescriptor& descriptor) {
  using enum io::ElementType;
  constexpr bool kIsLong64 = sizeof(long) == sizeof(int64_t);
  // By type number.
  static constexpr std::array kTypes = {kBoolean,
                                        kInt8,
                                        kUint8,
                                        kInt16,
                                        kUint16,
                                        kInt32,
                                        kUint32,
                                        kIsLong64 ? kInt64 : kInt32,
                                        kIsLong64 ? kUint64 : kUint32,
                                        kInt64,
                                        kUint64,
                                        kFloat32,
                                        kFloat64};
  constexpr char kSwappedOrder = std::endian::native == std::endian::little ? '>' : '<';
  if (descriptor.byte_order == kSwappedOrder) return std::nullopt;
  const auto type_number = static_cast<size_t>(descriptor.type_number);
  if (type_number == std::to_underlying(NumpyType::kObject)) return kValue;
  return type_number < kTypes.size() ? std::optional(kTypes[type_number]) : std::nullopt;
}

PyTypeObject* get_scalar_class(NumpyType type) {
  const nb::object descriptor = nb::steal(numpy_api.get_descriptor(std::to_underlying(type)));
  return reinterpret_cast<const NumpyDescriptor*>(descriptor.ptr())->scalar_type;
}

}  // namespace

bool load_numpy_abi() {
  const auto version = nb::cast<std::string>(nb::module_::import_("numpy").attr("__version__"));
  if (!version.starts_with("1.") && !version.starts_with("2.")) return false;
  const nb::object capsule =
      nb::module_::import_(version.starts_with("1.") ? "numpy.core._multiarray_umath"
                                                     : "numpy._core._multiarray_umath")
          .attr("_ARRAY_API");
  auto* const* table = static_cast<void* const*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (table == nullptr) throw nb::python_error();
  // The indices are those of NumPy's __multiarray_api.h.
  const unsigned abi_version = reinterpret_cast<unsigned (*)()>(table[0])();
  if (abi_version != 0x01000009 && abi_version != 0x02000000) return false;
  numpy_api = {reinterpret_cast<decltype(NumpyApi::get_descriptor)>(table[45]),
               reinterpret_cast<decltype(NumpyApi::create_array)>(table[94])};
  numpy_classes = {static_cast<PyTypeObject*>(table[2]), get_scalar_class(NumpyType::kInt32),
                   get_scalar_class(NumpyType::kInt64)};
  return true;
}

std::optional<ArrayView> view_ndarray(PyObject* object) {
  if (!is_exact_ndarray(object)) return std::nullopt;
  const auto& array = *reinterpret_cast<const NumpyArray*>(object);
  const std::optional<io::ElementType> type = find_element_type(*array.descriptor);
  const bool is_matrix = array.dimension_count == 2;
  if (!type || (!is_matrix && array.dimension_count != 1)) return std::nullopt;
  return ArrayView{.rows = {.type = *type,
                            .data = array.data,
                            .size = static_cast<size_t>(array.shape[0]),
                            .stride = array.strides[0]},
                   .width = is_matrix ? static_cast<size_t>(array.shape[1]) : 1,
                   .item_stride = is_matrix ? array.strides[1] : 0,
                   .dimension_count = array.dimension_count};
}

NewArray::NewArray(NumpyType type, std::initializer_list<Py_ssize_t> shape)
    // create_array steals the reference to the descriptor.
    : object(nb::steal(numpy_api.create_array(
          numpy_classes.ndarray, numpy_api.get_descriptor(std::to_underlying(type)),
          static_cast<int>(shape.size()), shape.begin(), nullptr, nullptr, 0, nullptr))) {
  if (!object.is_valid()) throw nb::python_error();
  data = reinterpret_cast<const NumpyArray*>(object.ptr())->data;
}

}  // namespace edgefm::python
