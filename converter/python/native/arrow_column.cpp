#include "native/arrow_column.h"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include "native/arrow_type.h"

namespace edgefm::python {
namespace {

using ArrowChunks = std::span<const ArrowColumn::Chunk>;

template <typename Struct>
Struct& get_capsule_struct(nb::handle capsule, const char* name) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  auto& exported = *static_cast<Struct*>(pointer);
  if (exported.release == nullptr) fail("the {} capsule has already been consumed", name);
  return exported;
}

nb::object convert_to_object(const io::Value& value) {
  if (value.type == io::Value::Type::kNull) return nb::none();
  if (value.is_float()) return nb::float_(value.number);
  if (value.type == io::Value::Type::kUnsigned) return nb::int_(value.unsigned_integer);
  if (value.type == io::Value::Type::kInteger || value.type == io::Value::Type::kBoolean) {
    return nb::int_(value.integer);
  }
  return to_str(io::format_value(value));
}

size_t count_chunk_rows(ArrowChunks chunks) {
  size_t row_count = 0;
  for (const ArrowColumn::Chunk& chunk : chunks) row_count += chunk.count;
  return row_count;
}

// Chunks of numbers without nulls keep their element type.
std::optional<io::ValueArray> concatenate_numbers(const ArrowType& type, ArrowChunks chunks,
                                                  ColumnStorage& storage) {
  io::ValueArray joined;
  std::vector<char> bytes;
  const size_t row_count = count_chunk_rows(chunks);
  for (const auto& [array, first, count] : chunks) {
    const std::optional<io::ValueArray> view = type.view_elements(*array, first, count);
    if (!view || !view->is_numeric() || view->validity != nullptr) return std::nullopt;
    joined = *view;
    const auto element_size = static_cast<size_t>(view->stride);
    bytes.reserve(row_count * element_size);
    bytes.append_range(std::span(view->data, count * element_size));
  }
  joined.data = storage.retain_data(std::move(bytes)).data();
  joined.size = row_count;
  return joined;
}

// Resolves dictionary codes to their values.
io::ValueArray import_arrow_values(const ArrowType& type, ArrowChunks chunks,
                                   ColumnStorage& storage) {
  if (!type.is_dictionary() && !chunks.empty()) {
    const auto& [array, first, count] = chunks[0];
    const std::optional<io::ValueArray> values = chunks.size() == 1
                                                     ? type.view_elements(*array, first, count)
                                                     : concatenate_numbers(type, chunks, storage);
    if (values) return *values;
  }
  std::vector<io::Value> values;
  values.reserve(count_chunk_rows(chunks));
  for (const auto& [array, first, count] : chunks) {
    for (size_t index = first; index < first + count; ++index) {
      values.push_back(type.get_value(*array, index));
    }
  }
  return storage.retain_values(std::move(values));
}

io::TableColumn import_arrow_scalars(const ArrowType& type, ArrowChunks chunks,
                                     ColumnStorage& storage) {
  io::TableColumn column;
  column.row_count = count_chunk_rows(chunks);
  column.is_categorical = type.is_dictionary();
  // A slice keeps its whole dictionary, which may be far longer than the slice.
  if (type.is_dictionary() && chunks.size() == 1 &&
      std::cmp_less_equal(chunks[0].array->dictionary->length, column.row_count)) {
    const auto& [array, first, count] = chunks[0];
    const ArrowColumn::Chunk dictionary{array->dictionary, 0,
                                        static_cast<size_t>(array->dictionary->length)};
    column.values = *type.view_elements(*array, first, count);
    column.dictionary = import_arrow_values(type.get_child_type(), {&dictionary, 1}, storage);
  } else {
    column.values = import_arrow_values(type, chunks, storage);
  }
  return column;
}

// The items of consecutive lists are one range of the child array.
io::TableColumn import_contiguous_lists(const ArrowType& type, ArrowChunks chunks,
                                        ColumnStorage& storage) {
  std::vector<int64_t> offsets{0};
  std::vector<ArrowColumn::Chunk> item_chunks;
  for (const auto& [array, first, count] : chunks) {
    const size_t begin = type.get_list_range(*array, first).first;
    const int64_t base = offsets.back();
    size_t end = begin;
    for (size_t index = first; index < first + count; ++index) {
      end = type.get_list_range(*array, index).second;
      offsets.push_back(base + static_cast<int64_t>(end - begin));
    }
    if (end != begin) item_chunks.push_back({array->children[0], begin, end - begin});
  }
  io::TableColumn column = import_arrow_scalars(type.get_child_type(), item_chunks, storage);
  column.is_categorical = false;
  column.row_count = offsets.size() - 1;
  column.list_offsets = storage.retain_data(std::move(offsets)).data();
  return column;
}

io::TableColumn import_arrow_lists(const ArrowType& type, ArrowChunks chunks,
                                   ColumnStorage& storage) {
  const auto has_no_nulls = [](const auto& chunk) { return chunk.array->null_count == 0; };
  if (type.has_contiguous_lists() && std::ranges::all_of(chunks, has_no_nulls)) {
    return import_contiguous_lists(type, chunks, storage);
  }
  ListColumnBuilder builder;
  for (const auto& [array, first, count] : chunks) {
    for (size_t index = first; index < first + count; ++index) {
      const bool is_list = !type.is_null(*array, index);
      const auto [begin, end] = type.get_list_range(*array, index);
      for (size_t item = begin; is_list && item < end; ++item) {
        builder.values.push_back(type.get_child_type().get_value(*array->children[0], item));
      }
      builder.end_row(is_list);
    }
  }
  return std::move(builder).build_column(storage);
}

}  // namespace

// Releases the structs that the exporter handed over.
struct ArrowColumn::Exported {
  Exported() = default;
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    for (ArrowArray& array : arrays) {
      if (array.release != nullptr) array.release(&array);
    }
    if (schema.release != nullptr) schema.release(&schema);
  }

  void read_stream(ArrowArrayStream& stream) {
    int status = stream.get_schema(&stream, &schema);
    while (status == 0 && (arrays.empty() || arrays.back().release != nullptr)) {
      status = stream.get_next(&stream, &arrays.emplace_back());
    }
    if (status != 0) {
      const char* message = stream.get_last_error(&stream);
      fail("reading the Arrow stream failed with error {}: {}", status,
           message != nullptr ? message : "no message");
    }
    arrays.pop_back();  // the end marker
  }

  ArrowSchema schema{};
  std::deque<ArrowArray> arrays;
};

ArrowColumn::ArrowColumn(nb::handle exporter) {
  const auto exported = std::make_shared<Exported>();
  if (nb::hasattr(exporter, "__arrow_c_stream__")) {
    const nb::object capsule = exporter.attr("__arrow_c_stream__")();
    exported->read_stream(get_capsule_struct<ArrowArrayStream>(capsule, "arrow_array_stream"));
  } else {
    // Moving a struct out of its capsule leaves a null release callback there.
    const nb::object capsules = exporter.attr("__arrow_c_array__")();
    auto& schema = get_capsule_struct<ArrowSchema>(capsules[0], "arrow_schema");
    auto& array = get_capsule_struct<ArrowArray>(capsules[1], "arrow_array");
    exported->schema = std::exchange(schema, {});
    exported->arrays.push_back(std::exchange(array, {}));
  }
  for (const ArrowArray& array : exported->arrays) {
    if (array.length != 0) chunks_.push_back({&array, 0, static_cast<size_t>(array.length)});
  }
  schema_ = &exported->schema;
  exported_ = exported;
}

nb::dict ArrowColumn::split_fields() const {
  nb::dict columns;
  if (std::string_view(schema_->format) != "+s") fail("the Arrow data is a column, not a table");
  for (int64_t field = 0; field < schema_->n_children; ++field) {
    ArrowColumn column;
    column.exported_ = exported_;
    column.schema_ = schema_->children[field];
    for (const auto& [array, first, count] : chunks_) {
      if (array->null_count != 0 && array->buffers[0] != nullptr) {
        fail("the Arrow struct array has null rows");
      }
      column.chunks_.push_back(
          {array->children[field], static_cast<size_t>(array->offset) + first, count});
    }
    const nb::str name = to_str(column.schema_->name != nullptr ? column.schema_->name : "");
    if (columns.contains(name)) fail("two columns are named {}", nb::repr(name).c_str());
    columns[name] = nb::cast(std::move(column));
  }
  return columns;
}

nb::list ArrowColumn::convert_to_list() const {
  ColumnStorage storage;
  const io::TableColumn column = import_column(storage);
  nb::list rows;
  std::vector<io::Value> values;
  for (size_t row = 0; row < column.size(); ++row) {
    if (!column.read_row(row, values)) {
      rows.append(convert_to_object(values[0]));
      continue;
    }
    nb::list items;
    for (const io::Value& value : values) items.append(convert_to_object(value));
    rows.append(items);
  }
  return rows;
}

io::TableColumn ArrowColumn::import_column(ColumnStorage& storage) const {
  storage.retain_data(exported_);
  const ArrowType type(*schema_);
  return type.is_list() ? import_arrow_lists(type, chunks_, storage)
                        : import_arrow_scalars(type, chunks_, storage);
}

}  // namespace edgefm::python
