// The column table that files and Python objects both produce. Columns are typed views, so a
// caller's arrays are read in place; copying a column copies no values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/text_format.h"
#include "io/value.h"

namespace edgefm::io {

enum class ElementType : uint8_t {
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat32,
  kFloat64,
  kBoolean,   // one byte
  kDatetime,  // int64 ticks since 1970-01-01T00:00:00Z; INT64_MIN is null
  kText32,    // int32 offsets into `text_bytes`, one more than `size`, as in Arrow's utf8
  kText64,    // int64 offsets, as in Arrow's large_utf8
  kValue,     // Value, for arrays of mixed types
};

// A strided view of `size` elements, which need not be aligned.
struct ValueArray {
  ElementType type = ElementType::kValue;
  const char* data = nullptr;
  size_t size = 0;
  ptrdiff_t stride = 0;  // in bytes; 0 repeats one element
  // Optional Arrow bitmap: element i is null if bit `validity_offset + i` is 0.
  const uint8_t* validity = nullptr;
  size_t validity_offset = 0;
  const char* text_bytes = nullptr;  // for kText32 and kText64
  double ticks_per_second = 1;       // for kDatetime

  bool is_numeric() const { return type <= ElementType::kFloat64; }
  bool is_null(size_t index) const {
    const size_t bit = validity_offset + index;
    return validity != nullptr && (validity[bit / 8] >> (bit % 8) & 1) == 0;
  }

  // The stored element, `byte_offset` bytes after that of `index`.
  template <typename Element>
  Element load_element(size_t index, ptrdiff_t byte_offset = 0) const {
    Element element;
    std::memcpy(static_cast<void*>(&element),
                data + static_cast<ptrdiff_t>(index) * stride + byte_offset,
                sizeof(element));  // NOLINT(bugprone-sizeof-expression)
    return element;
  }

  // Calls `visit` with a zero of the element type. Requires is_numeric().
  template <typename Visitor>
  auto visit_numeric_type(const Visitor& visit) const {
    // clang-format off
    switch (type) {
      case ElementType::kInt8: return visit(int8_t{});
      case ElementType::kUint8: return visit(uint8_t{});
      case ElementType::kInt16: return visit(int16_t{});
      case ElementType::kUint16: return visit(uint16_t{});
      case ElementType::kInt32: return visit(int32_t{});
      case ElementType::kUint32: return visit(uint32_t{});
      case ElementType::kInt64: return visit(int64_t{});
      case ElementType::kUint64: return visit(uint64_t{});
      case ElementType::kFloat32: return visit(float{});
      default: return visit(double{});
    }
    // clang-format on
  }

  Value get_value(size_t index, ptrdiff_t byte_offset = 0) const;
};

// Each row holds a scalar or a list. There are three shapes:
//   scalars      row r is values[r]
//   fixed lists  item i of row r is `i * item_stride` bytes after values[r]: a 2-D array
//   ragged lists row r is values[list_offsets[r]] up to values[list_offsets[r + 1]]
struct TableColumn {
  std::string name;
  size_t row_count = 0;
  ValueArray values{};
  // If set, `values` holds integer codes into it. A code out of range, such as -1, is null.
  std::optional<ValueArray> dictionary{};

  std::optional<size_t> fixed_list_size{};
  ptrdiff_t item_stride = 0;
  const int64_t* list_offsets = nullptr;
  // Optional, with `list_offsets`: a byte for each row. 0 marks a scalar: the row's one value, or
  // null if it has none.
  const uint8_t* list_flags = nullptr;

  bool is_categorical = false;  // the source declares the values to be categories
  // Keeps the viewed memory alive. Null if the caller does.
  std::shared_ptr<const void> storage{};

  size_t size() const { return row_count; }
  bool has_lists() const { return fixed_list_size || list_offsets != nullptr; }

  // Element `index` of `values`, looked up in the dictionary if there is one.
  Value get_value(size_t index, ptrdiff_t byte_offset = 0) const;
  // Replaces `items` with the row's list and returns true, or with its scalar and returns false.
  bool read_row(size_t row, std::vector<Value>& items) const;
};

struct Table {
  std::string name;  // for messages
  std::vector<TableColumn> columns{};
  std::vector<uint64_t> lines{};  // each row's line number in its file; empty for a table in memory
  uint64_t header_line = 0;
  TextFormat text_format{};
  bool has_header = true;  // false if the column names were generated from their positions

  // Fails with the table's name, the line or row number, the column's name and `cause`.
  [[noreturn]] void fail_at(size_t row, const TableColumn& column, std::string_view cause) const;
};

// Builds a column that owns its memory, storing most equal texts once.
class TextColumnBuilder {
 public:
  void append_text(std::string_view text);
  TableColumn build_column(std::string name) &&;

 private:
  std::string_view get_text(uint32_t code) const;

  std::string bytes_;
  std::vector<int64_t> offsets_{0};
  std::vector<uint32_t> codes_;
  std::vector<uint32_t> cache_;  // by hash: the latest code; a miss stores the text again
};

// These columns own their memory.
TableColumn make_text_column(std::string name, std::span<const std::string> cells);
// Row r holds texts[codes[r]].
TableColumn make_text_column(std::string name, std::span<const std::string> texts,
                             std::vector<uint32_t> codes);
TableColumn make_number_column(std::string name, std::vector<double> numbers);

// Fails if the columns differ in length.
size_t get_row_count(const Table& table);

}  // namespace edgefm::io
