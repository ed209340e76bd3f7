#include "native/column_import.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "native/arrow_column.h"
#include "native/plain_scalar.h"

namespace edgefm::python {
namespace {

bool is_python_text(PyObject* object) { return PyUnicode_Check(object) || PyBytes_Check(object); }

bool is_builtin_scalar(PyObject* object) {
  return PyLong_Check(object) || is_python_text(object) || object == Py_None ||
         PyFloat_Check(object);
}

bool is_collection(PyObject* object) {
  return !is_builtin_scalar(object) && (PySequence_Check(object) != 0 || PyAnySet_Check(object));
}

std::string_view get_type_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

// Not true of subclasses: the buffer of a masked array lacks its mask.
bool is_plain_ndarray(nb::handle object) { return get_type_name(object) == "numpy.ndarray"; }

nb::object call_columns_module(const char* function, nb::handle argument) {
  return nb::module_::import_("edgefm.columns").attr(function)(argument);
}

std::optional<io::ElementType> find_element_type(const Py_buffer& buffer) {
  using enum io::ElementType;
  std::string_view format = buffer.format;
  constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
  if (format.starts_with('=') || format.starts_with(kNativeOrder)) format.remove_prefix(1);
  if (format.size() != 1) return std::nullopt;
  const auto log_size = static_cast<size_t>(std::countr_zero(static_cast<size_t>(buffer.itemsize)));
  if (std::string_view("bhilq").contains(format[0])) {
    return std::array{kInt8, kInt16, kInt32, kInt64}.at(log_size);
  }
  if (std::string_view("BHILQ").contains(format[0])) {
    return std::array{kUint8, kUint16, kUint32, kUint64}.at(log_size);
  }
  if (format == "f") return kFloat32;
  if (format == "d") return kFloat64;
  if (format == "?") return kBoolean;
  if (format == "O") return kValue;
  return std::nullopt;
}

// Ignores trailing dimensions of size 1.
std::optional<ArrayView> view_buffer(const Py_buffer* buffer) {
  const std::optional<io::ElementType> type = buffer ? find_element_type(*buffer) : std::nullopt;
  if (!type) return std::nullopt;
  ArrayView array{.rows = {.type = *type, .data = static_cast<const char*>(buffer->buf), .size = 1},
                  .dimension_count = std::min(buffer->ndim, 2)};
  if (buffer->ndim > 0) {
    array.rows.size = static_cast<size_t>(buffer->shape[0]);
    array.rows.stride = buffer->strides[0];
  }
  if (buffer->ndim > 1) {
    array.width = static_cast<size_t>(buffer->shape[1]);
    array.item_stride = buffer->strides[1];
  }
  for (int axis = 2; axis < buffer->ndim; ++axis) {
    if (buffer->shape[axis] != 1) {
      fail("the array has {} dimensions; the maximum is 2", buffer->ndim);
    }
  }
  return array;
}

// Converts Python objects, and retains those that text values point into.
class ValueConverter {
 public:
  explicit ValueConverter(ColumnStorage& storage) : storage_(&storage) {}

  bool has_large_integer() const { return has_large_integer_; }

  io::Value convert_scalar(nb::handle object) {
    PyObject* pointer = object.ptr();
    if (io::Value value; read_scalar(pointer, value)) {
      if (value.is_text()) storage_->retain_object(object);
      return value;
    }
    if (is_python_text(pointer)) return convert_text(object);
    if (PyLong_Check(pointer)) return convert_large_integer(object);
    const std::string_view type_name = get_type_name(object);
    if (type_name.starts_with("numpy.uint")) return convert_large_integer(nb::int_(object));
    if (type_name.ends_with("NAType")) return {};
    const nb::object converted = call_columns_module("convert_scalar", object);
    if (nb::cast<bool>(converted[1]))
      return io::Value::from_datetime(nb::cast<double>(converted[0]));
    return convert_scalar(converted[0]);
  }

  void append_items(nb::handle collection, std::vector<io::Value>& values) {
    if (is_plain_ndarray(collection)) {
      ColumnStorage buffer_owner;
      const std::optional<ArrayView> array = view_buffer(buffer_owner.acquire_buffer(collection));
      if (array && array->rows.is_numeric() && array->width == 1) {
        for (size_t i = 0; i < array->rows.size; ++i) values.push_back(array->rows.get_value(i));
        return;
      }
    }
    const auto first = std::ssize(values);
    for (const nb::handle item : collection) values.push_back(convert_scalar(item));
    // The iteration order of a set of strings differs between processes.
    if (PyAnySet_Check(collection.ptr())) {
      std::ranges::sort(values.begin() + first, values.end(), {}, io::format_value);
    }
  }

 private:
  io::Value convert_text(nb::handle object) {
    PyObject* pointer = object.ptr();
    storage_->retain_object(object);
    if (PyBytes_Check(pointer)) {
      return io::Value::from_text(
          {PyBytes_AS_STRING(pointer), static_cast<size_t>(PyBytes_GET_SIZE(pointer))});
    }
    Py_ssize_t length = 0;
    const char* text = PyUnicode_AsUTF8AndSize(pointer, &length);
    if (text == nullptr) {
      if (PyErr_ExceptionMatches(PyExc_UnicodeError) == 0) throw nb::python_error();
      PyErr_Clear();
      fail("{} has a surrogate, which UTF-8 cannot encode", nb::repr(object).c_str());
    }
    return io::Value::from_text({text, static_cast<size_t>(length)});
  }

  // For an integer that does not fit int64.
  io::Value convert_large_integer(nb::handle object) {
    const uint64_t unsigned_integer = PyLong_AsUnsignedLongLong(object.ptr());
    if (PyErr_Occurred() == nullptr) return io::Value::from_unsigned(unsigned_integer);
    PyErr_Clear();
    has_large_integer_ = true;
    return convert_text(nb::str(object));
  }

  ColumnStorage* storage_;
  bool has_large_integer_ = false;
};

// Sets the column's shape for rows of `width` scalars.
void set_list_size(io::TableColumn& column, size_t width, ptrdiff_t item_stride) {
  if (width == 1) return;
  column.fixed_list_size = width;
  column.item_stride = item_stride;
}

// Dictionary-encodes a long column of strings by object identity, so that each distinct object is
// converted and looked up once. Returns nullopt if the column has other objects or few repeats.
std::optional<ImportedColumn> import_repeated_strings(const ArrayView& array,
                                                      ColumnStorage& storage) {
  constexpr size_t kMinRowCount = 1024;
  constexpr unsigned kCacheBits = 14;
  const size_t row_count = array.rows.size;
  if (array.width != 1 || row_count < kMinRowCount) return std::nullopt;
  std::vector<PyObject*> objects;
  std::vector<uint32_t> codes(row_count);
  std::vector<uint32_t> cache(size_t{1} << kCacheBits);  // by address hash: the latest code
  for (size_t row = 0; row < row_count; ++row) {
    auto* const object = array.rows.load_element<PyObject*>(row);
    uint32_t& code = cache[uint64_t{reinterpret_cast<uintptr_t>(object)} * 0x9E3779B97F4A7C15 >>
                           (64 - kCacheBits)];
    if (code >= objects.size() || objects[code] != object) {
      const bool is_encodable = PyUnicode_Check(object)
                                    ? PyUnicode_AsUTF8AndSize(object, nullptr) != nullptr
                                    : object == Py_None;
      if (!is_encodable || objects.size() > row / 2 + cache.size() / 4) {
        PyErr_Clear();
        return std::nullopt;
      }
      code = static_cast<uint32_t>(objects.size());
      objects.push_back(object);
    }
    codes[row] = code;
  }
  ValueConverter value_converter(storage);
  std::vector<io::Value> dictionary;
  for (PyObject* object : objects) dictionary.push_back(value_converter.convert_scalar(object));
  ImportedColumn imported{.properties = {array.dimension_count}};
  imported.column.row_count = row_count;
  imported.column.dictionary = storage.retain_values(std::move(dictionary));
  imported.column.values = {
      .type = io::ElementType::kUint32,
      .data = reinterpret_cast<const char*>(storage.retain_data(std::move(codes)).data()),
      .size = row_count,
      .stride = sizeof(uint32_t)};
  return imported;
}

// The cells of a row are concatenated. Rows are lists only if some cell is a collection.
ImportedColumn import_objects(const ArrayView& array, ColumnStorage& storage, ObjectName name) {
  if (auto imported = import_repeated_strings(array, storage)) return std::move(*imported);
  const size_t row_count = array.rows.size;
  ImportedColumn imported{.properties = {array.dimension_count}};
  ValueConverter value_converter(storage);
  ListColumnBuilder builder;
  builder.values.reserve(row_count * array.width);
  bool has_lists = false;
  for (size_t row = 0; row < row_count; ++row) {
    bool is_list = array.width != 1;
    try {
      for (size_t item = 0; item < array.width; ++item) {
        const nb::object cell = nb::borrow(array.rows.load_element<PyObject*>(
            row, static_cast<ptrdiff_t>(item) * array.item_stride));
        if (!is_collection(cell.ptr())) {
          builder.values.push_back(value_converter.convert_scalar(cell));
          continue;
        }
        if (!has_lists) builder.end_uniform_rows(row, array.width);
        has_lists = is_list = true;
        value_converter.append_items(cell, builder.values);
      }
    } catch (const Error& error) {
      fail("row {}: {}: {}", row, name.describe(), error.what());
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
      fail("row {}: {}: {}", row, name.describe(), nb::str(error.value()).c_str());
    }
    if (has_lists) builder.end_row(is_list);
    if (value_converter.has_large_integer() && !imported.properties.large_integer_row) {
      imported.properties.large_integer_row = row;
    }
  }
  io::TableColumn& column = imported.column;
  if (has_lists) {
    column = std::move(builder).build_column(storage);
    return imported;
  }
  column.row_count = row_count;
  column.values = storage.retain_values(std::move(builder.values));
  column.values.size = row_count;
  column.values.stride *= static_cast<ptrdiff_t>(array.width);
  set_list_size(column, array.width, sizeof(io::Value));
  return imported;
}

ImportedColumn import_object_range(PyObject* const* objects, size_t count, int dimension_count,
                                   ColumnStorage& storage, ObjectName name) {
  const ArrayView array{.rows = {.data = reinterpret_cast<const char*>(objects),
                                 .size = count,
                                 .stride = sizeof(PyObject*)},
                        .dimension_count = dimension_count};
  return import_objects(array, storage, name);
}

// Adds the other members of an edgefm.columns.ColumnParts to its imported values.
void apply_column_parts(nb::handle parts, io::TableColumn& column, ColumnStorage& storage,
                        ObjectName name) {
  if (const nb::object dictionary = parts.attr("dictionary"); !dictionary.is_none()) {
    const io::TableColumn values = import_column(dictionary, storage, name).column;
    if (values.has_lists()) fail("{}: its categories are lists", name.describe());
    column.dictionary = values.values;
    if (values.dictionary) {
      std::vector<io::Value> decoded(values.size());
      for (size_t row = 0; row < decoded.size(); ++row) decoded[row] = values.get_value(row);
      column.dictionary = storage.retain_values(std::move(decoded));
    }
  }
  if (const nb::object validity = parts.attr("validity"); !validity.is_none()) {
    storage.retain_object(validity);
    column.values.validity = static_cast<const uint8_t*>(nb::cast<nb::bytes>(validity).data());
  }
  if (const nb::object ticks = parts.attr("ticks_per_second"); !ticks.is_none()) {
    column.values.type = io::ElementType::kDatetime;
    column.values.ticks_per_second = nb::cast<double>(ticks);
  }
  column.is_categorical |= nb::cast<bool>(parts.attr("is_categorical"));
}

// Runs `import`, and starts the message of its Error with `name`.
template <typename Import>
auto name_errors(ObjectName name, const Import& import) {
  try {
    return import();
  } catch (const Error& error) {
    fail("{}: {}", name.describe(), error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    fail("{}: {}", name.describe(), nb::str(error.value()).c_str());
  }
}

// The types that need no call into Python code.
std::optional<ImportedColumn> import_builtin(nb::handle object, ColumnStorage& storage,
                                             ObjectName name) {
  PyObject* pointer = object.ptr();
  if (is_builtin_scalar(pointer)) {
    ValueConverter value_converter(storage);
    const io::Value value =
        name_errors(name, [&] { return value_converter.convert_scalar(object); });
    std::optional<ImportedColumn> imported(std::in_place);
    imported->column.row_count = 1;
    imported->column.values = storage.retain_scalar(value);
    imported->properties.dimension_count = 0;
    if (value_converter.has_large_integer()) imported->properties.large_integer_row = 0;
    return imported;
  }
  if (PyList_Check(pointer) || PyTuple_Check(pointer)) {
    const nb::tuple items(object);  // converting an element can run code that resizes a list
    return import_object_range(PySequence_Fast_ITEMS(items.ptr()), items.size(), 1, storage, name);
  }
  if (is_plain_ndarray(object)) {
    const std::optional<ArrayView> array =
        name_errors(name, [&] { return view_buffer(storage.acquire_buffer(object)); });
    return array ? std::optional(import_array(*array, storage, name)) : std::nullopt;
  }
  if (nb::isinstance<ArrowColumn>(object)) {
    const auto& arrow_column = nb::cast<const ArrowColumn&>(object);
    return ImportedColumn{name_errors(name, [&] { return arrow_column.import_column(storage); })};
  }
  if (!is_collection(pointer) && get_type_name(object).starts_with("numpy.")) {
    return import_object_range(&pointer, 1, 0, storage, name);
  }
  return std::nullopt;
}

}  // namespace

ImportedColumn import_array(const ArrayView& array, ColumnStorage& storage, ObjectName name) {
  if (array.rows.type == io::ElementType::kValue) return import_objects(array, storage, name);
  ImportedColumn imported{.properties = {array.dimension_count}};
  imported.column.row_count = array.rows.size;
  imported.column.values = array.rows;
  set_list_size(imported.column, array.width, array.item_stride);
  return imported;
}

ArrayView view_matrix(nb::handle array, ColumnStorage& storage) {
  std::optional<ArrayView> view = view_buffer(storage.acquire_buffer(array));
  if (!view) view = view_buffer(storage.acquire_buffer(call_columns_module("cast_array", array)));
  view.value().reshape_vector_to_row();
  return *view;
}

ImportedColumn import_column(nb::handle object, ColumnStorage& storage, ObjectName name) {
  if (auto imported = import_builtin(object, storage, name)) return std::move(*imported);
  const nb::object parts =
      name_errors(name, [&] { return call_columns_module("split_column", object); });
  ImportedColumn imported = import_builtin(parts.attr("values"), storage, name).value();
  apply_column_parts(parts, imported.column, storage, name);
  return imported;
}

}  // namespace edgefm::python
