// Decodes the elements of Arrow arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "io/column_table.h"
#include "native/arrow_abi.h"

namespace edgefm::python {

// A parsed Arrow schema. Indices are logical: the array's own offset is added to them.
class ArrowType {
 public:
  // Throws an Error that names an unsupported type.
  explicit ArrowType(const ArrowSchema& schema);

  bool is_list() const { return layout_ >= Layout::kList; }
  // Whether each list starts where the one before it ends.
  bool has_contiguous_lists() const { return is_list() && layout_ != Layout::kListView; }
  bool is_dictionary() const { return layout_ == Layout::kDictionary; }
  // The type of a list's items or of a dictionary's values.
  const ArrowType& get_child_type() const { return *child_type_; }

  // A zero-copy view of the elements, or of a dictionary's codes, if a ValueArray has their layout.
  std::optional<io::ValueArray> view_elements(const ArrowArray& array, size_t first,
                                              size_t count) const;
  bool is_null(const ArrowArray& array, size_t index) const;
  // Requires !is_list(). Text is a view of the array's memory.
  io::Value get_value(const ArrowArray& array, size_t index) const;
  // The half-open range of a list's items in the child array.
  std::pair<size_t, size_t> get_list_range(const ArrowArray& array, size_t index) const;

 private:
  enum class Layout : uint8_t {
    kElements,
    kDictionary,
    kNull,
    kBits,
    kFloat16,
    kDate32,
    kDuration,
    kDecimal,
    kTextView,
    kList,
    kFixedList,
    kListView,
  };

  bool parse_element_format(std::string_view format);
  bool parse_temporal_format(std::string_view format);
  bool parse_decimal_format(std::string_view format);
  bool parse_list_format(std::string_view format);
  io::Value decode_decimal(const char* element) const;

  Layout layout_ = Layout::kElements;
  io::ElementType element_type_ = io::ElementType::kInt64;
  size_t element_size_ = 8;  // in bytes; for a list, that of an offset
  size_t fixed_list_size_ = 0;
  int decimal_scale_ = 0;
  double ticks_per_second_ = 1;
  std::unique_ptr<const ArrowType> child_type_;
};

}  // namespace edgefm::python
