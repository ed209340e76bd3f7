// The owner of the memory that imported columns view.
#pragma once

#include <deque>
#include <forward_list>
#include <memory>
#include <utility>
#include <vector>

#include "io/column_table.h"
#include "native/bindings.h"

namespace edgefm::python {

// Modified and destroyed only with the GIL, which is why columns do not own their memory: the
// trainers destroy them without it.
class ColumnStorage {
 public:
  ColumnStorage() = default;
  ColumnStorage(const ColumnStorage&) = delete;
  ColumnStorage& operator=(const ColumnStorage&) = delete;
  ~ColumnStorage() {
    for (Py_buffer& buffer : buffers_) PyBuffer_Release(&buffer);
  }

  void retain_object(nb::handle object) { objects_.push_back(nb::borrow(object)); }

  // Returns a reference that is valid for the lifetime of the storage.
  template <typename Data>
  const Data& retain_data(Data data) {
    const auto owner = std::make_shared<const Data>(std::move(data));
    data_.push_front(owner);
    return *owner;
  }

  io::ValueArray retain_values(std::vector<io::Value> values) {
    const auto& retained = values_.emplace_front(std::move(values));
    return {.data = reinterpret_cast<const char*>(retained.data()),
            .size = retained.size(),
            .stride = sizeof(io::Value)};
  }

  // An array of one element, typed if it is a number, since numeric arrays have faster paths.
  io::ValueArray retain_scalar(const io::Value& value) {
    using enum io::Value::Type;
    const io::Value& retained = scalars_.emplace_back(value);
    if (value.type != kInteger && value.type != kFloat64) {
      return {.data = reinterpret_cast<const char*>(&retained), .size = 1};
    }
    return {.type = value.is_float() ? io::ElementType::kFloat64 : io::ElementType::kInt64,
            .data = reinterpret_cast<const char*>(&retained.integer),
            .size = 1};
  }

  // Null if the object does not export a buffer.
  const Py_buffer* acquire_buffer(nb::handle object) {
    Py_buffer& buffer = buffers_.emplace_front();
    if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_RECORDS_RO) == 0) return &buffer;
    PyErr_Clear();
    buffers_.pop_front();
    return nullptr;
  }

 private:
  std::vector<nb::object> objects_;
  std::deque<io::Value> scalars_;
  std::forward_list<Py_buffer> buffers_;
  std::forward_list<std::vector<io::Value>> values_;
  std::forward_list<std::shared_ptr<const void>> data_;
};

// Builds a column in which each row is a list or a scalar.
class ListColumnBuilder {
 public:
  // The items of all rows; append a row's items and then call end_row().
  std::vector<io::Value> values;

  void end_row(bool is_list) {
    offsets_.push_back(static_cast<int64_t>(values.size()));
    flags_.push_back(is_list ? 1 : 0);
  }

  // Declares that `values` starts with `row_count` rows of `width` items. Call it before end_row().
  void end_uniform_rows(size_t row_count, size_t width) {
    for (size_t row = 1; row <= row_count; ++row) {
      offsets_.push_back(static_cast<int64_t>(row * width));
    }
    flags_.assign(row_count, width != 1 ? 1 : 0);
  }

  io::TableColumn build_column(ColumnStorage& storage) && {
    io::TableColumn column;
    column.row_count = flags_.size();
    offsets_.insert(offsets_.begin(), 0);
    column.values = storage.retain_values(std::move(values));
    column.list_offsets = storage.retain_data(std::move(offsets_)).data();
    column.list_flags = storage.retain_data(std::move(flags_)).data();
    return column;
  }

 private:
  std::vector<int64_t> offsets_;  // of each row's end
  std::vector<uint8_t> flags_;
};

}  // namespace edgefm::python
