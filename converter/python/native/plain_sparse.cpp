#include "native/plain_sparse.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <string_view>
#include <utility>

namespace edgefm::python {
namespace {

// For more entries, a copy would cost more than the general path, which reads them in place.
constexpr size_t kMaxPlainEntryCount = 2048;

// `object` may be null.
std::optional<io::ValueArray> view_numbers(const nb::object& object) {
  const std::optional<ArrayView> array =
      object.is_valid() ? view_ndarray(object.ptr()) : std::nullopt;
  if (!array || array->dimension_count != 1 || holds_objects(*array)) return std::nullopt;
  return array->rows;
}

std::optional<io::ValueArray> view_indices(const nb::object& object) {
  using enum io::ElementType;
  const std::optional<io::ValueArray> array = view_numbers(object);
  return array && (array->type == kInt32 || array->type == kInt64) ? array : std::nullopt;
}

int64_t load_index(const io::ValueArray& indices, size_t position) {
  return indices.type == io::ElementType::kInt32 ? indices.load_element<int32_t>(position)
                                                 : indices.load_element<int64_t>(position);
}

// Whether `indptr` has `count` ranges, from 0 to `entry_count`.
bool spans_entries(const io::ValueArray& indptr, size_t count, size_t entry_count) {
  return indptr.size == count + 1 && load_index(indptr, 0) == 0 &&
         std::cmp_equal(load_index(indptr, count), entry_count);
}

// Returns false if a value is not finite as a float32.
bool copy_values(io::ValueArray data, std::vector<float>& values) {
  if (data.type == io::ElementType::kBoolean) data.type = io::ElementType::kUint8;
  values.resize(data.size);
  return data.visit_numeric_type([&]<typename Number>(Number) {
    for (size_t index = 0; index < data.size; ++index) {
      values[index] = static_cast<float>(data.load_element<Number>(index));
      if (!std::isfinite(values[index])) return false;
    }
    return true;
  });
}

// Fills `entries.ids` from load_column(entry). Returns false unless the rows that `entries.ends`
// delimits are valid and have strictly ascending columns below `column_count`.
template <typename LoadColumn>
bool copy_columns(size_t column_count, const LoadColumn& load_column, model::RowBatch& entries) {
  entries.ids.resize(entries.values.size());
  size_t entry = 0;
  for (const size_t end : entries.ends) {
    if (end < entry || end > entries.ids.size()) return false;
    for (int64_t previous = -1; entry < end; ++entry) {
      const int64_t column = load_column(entry);
      if (column <= previous || std::cmp_greater_equal(column, column_count)) return false;
      entries.ids[entry] = static_cast<uint32_t>(column);
      previous = column;
    }
  }
  return true;
}

// Returns the row count and column count. A vector is one row.
std::optional<std::pair<size_t, size_t>> read_shape(const nb::object& shape) {
  if (!shape.is_valid() || !PyTuple_CheckExact(shape.ptr())) return std::nullopt;
  const std::span<PyObject* const> sizes = get_items(shape.ptr());
  const auto read_size = [](PyObject* size, int64_t limit) -> size_t {
    io::Value value;
    const bool is_integer = PyLong_CheckExact(size) && read_int64(size, value);
    return is_integer && value.integer > 0 && value.integer <= limit ? value.integer : 0;
  };
  if (sizes.size() != 1 && sizes.size() != 2) return std::nullopt;
  const size_t row_count = sizes.size() == 1 ? 1 : read_size(sizes[0], kMaxPlainRowCount);
  const size_t column_count = read_size(sizes.back(), UINT32_MAX);
  if (row_count == 0 || column_count == 0) return std::nullopt;
  return std::pair(row_count, column_count);
}

}  // namespace

PlainSparseReader::PlainSparseReader()
    : shape_name_(intern_string("shape")), data_name_(intern_string("data")) {}

bool PlainSparseReader::check_type(PyObject* object) {
  const nb::handle type = nb::handle(object).type();
  if (type.is(type_)) return true;
  const std::string_view name = Py_TYPE(object)->tp_name;
  const std::string_view prefix = name.substr(0, 3);
  const std::string_view suffix = name.substr(prefix.size());
  if ((suffix != "_matrix" && suffix != "_array") ||
      (prefix != "csr" && prefix != "csc" && prefix != "coo")) {
    return false;
  }
  const nb::str module_name(nb::getattr(type, "__module__", nb::none()));
  if (!std::string_view(module_name.c_str()).starts_with("scipy.sparse.")) return false;
  type_.reset();
  major_name_ = intern_string(prefix == "coo" ? "row" : "indptr");
  minor_name_ = intern_string(prefix == "coo" ? "col" : "indices");
  format_ = prefix == "csr" ? Format::kCsr : (prefix == "csc" ? Format::kCsc : Format::kCoo);
  type_ = nb::borrow(type);
  return true;
}

std::optional<size_t> PlainSparseReader::copy_entries(PyObject* matrix, model::RowBatch& entries) {
  const auto shape = read_shape(find_attribute(matrix, shape_name_));
  if (!shape) return std::nullopt;
  // A property may run Python code, so all attributes are fetched before any is viewed.
  const nb::object major_object = find_attribute(matrix, major_name_);
  const nb::object minor_object = find_attribute(matrix, minor_name_);
  const nb::object data_object = find_attribute(matrix, data_name_);
  const std::optional<io::ValueArray> major = view_indices(major_object);
  const std::optional<io::ValueArray> minor = view_indices(minor_object);
  const std::optional<io::ValueArray> data = view_numbers(data_object);
  if (!major || !minor || !data || data->size != minor->size || data->size == 0 ||
      data->size > kMaxPlainEntryCount || !copy_values(*data, entries.values)) {
    return std::nullopt;
  }
  const auto [row_count, column_count] = *shape;
  if (format_ != Format::kCsr) {
    if (!sort_entries({*major, *minor, row_count, column_count}, entries)) return std::nullopt;
    return column_count;
  }
  if (!spans_entries(*major, row_count, data->size)) return std::nullopt;
  entries.ends.resize(row_count);
  for (size_t row = 0; row < row_count; ++row) {
    entries.ends[row] = static_cast<size_t>(load_index(*major, row + 1));
  }
  const auto load_column = [&](size_t entry) { return load_index(*minor, entry); };
  if (!copy_columns(column_count, load_column, entries)) return std::nullopt;
  return column_count;
}

// For CSC and COO. `entries.values` holds the values in their stored order.
bool PlainSparseReader::sort_entries(const Arrays& arrays, model::RowBatch& entries) {
  const size_t entry_count = entries.values.size();
  const bool is_coo = format_ == Format::kCoo;
  if (is_coo ? arrays.major.size != entry_count
             : !spans_entries(arrays.major, arrays.column_count, entry_count)) {
    return false;
  }
  const auto find_csc_column = [&](size_t entry) {
    const auto columns = std::views::iota(size_t{0}, arrays.column_count);
    return static_cast<int64_t>(*std::ranges::partition_point(columns, [&](size_t column) {
      return std::cmp_less_equal(load_index(arrays.major, column + 1), entry);
    }));
  };
  triplets_.resize(entry_count);
  entries.ends.assign(arrays.row_count, 0);
  for (size_t entry = 0; entry < entry_count; ++entry) {
    const int64_t row = load_index(is_coo ? arrays.major : arrays.minor, entry);
    if (row < 0 || std::cmp_greater_equal(row, arrays.row_count)) return false;
    triplets_[entry] = {row, is_coo ? load_index(arrays.minor, entry) : find_csc_column(entry),
                        entries.values[entry]};
    ++entries.ends[static_cast<size_t>(row)];
  }
  std::partial_sum(entries.ends.begin(), entries.ends.end(), entries.ends.begin());
  std::ranges::sort(triplets_, {},
                    [](const Triplet& triplet) { return std::pair(triplet.row, triplet.column); });
  std::ranges::transform(triplets_, entries.values.begin(), &Triplet::value);
  return copy_columns(
      arrays.column_count, [this](size_t entry) { return triplets_[entry].column; }, entries);
}

}  // namespace edgefm::python
