#include "native/arrow_type.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <format>
#include <ranges>
#include <vector>

#include "native/bindings.h"

namespace edgefm::python {
namespace {

__extension__ using Int128 = __int128;

template <typename Element>
Element load_unaligned(const void* buffer, size_t index = 0) {
  Element element;
  std::memcpy(&element, static_cast<const char*>(buffer) + index * sizeof(Element),
              sizeof(Element));
  return element;
}

bool test_bit(const void* bitmap, size_t bit) {
  return (load_unaligned<uint8_t>(bitmap, bit / 8) >> (bit % 8) & 1) != 0;
}

int parse_format_integer(std::string_view text) {
  int integer = 0;
  std::from_chars(text.data(), text.data() + text.size(), integer);
  return integer;
}

// A view is 16 bytes: the length, then up to 12 bytes of text or else a 4-byte prefix, the index of
// a data buffer and an offset into it.
io::Value decode_text_view(const ArrowArray& array, const char* view) {
  const auto length = load_unaligned<uint32_t>(view);
  if (length <= 12) return io::Value::from_text({view + 4, length});
  const auto* buffer =
      static_cast<const char*>(array.buffers[2 + load_unaligned<int32_t>(view, 2)]);
  return io::Value::from_text({buffer + load_unaligned<int32_t>(view, 3), length});
}

float decode_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent < 31) {
    magnitude = std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 1024 + fraction),
                           exponent - 25);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string_view describe_format(std::string_view format) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"+s", "struct"},
      {"+m", "map"},
      {"+u", "union"},
      {"+r", "run-end encoded"},
      {"tt", "time of day"},
      {"ti", "interval"},
      {"w:", "fixed-size binary"},
      {"d:", "decimal256"},
  });
  const auto* const found = std::ranges::find_if(
      kNames, [format](const auto& entry) { return format.starts_with(entry.first); });
  return found != kNames.end() ? found->second : format;
}

}  // namespace

ArrowType::ArrowType(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  if (parse_list_format(format)) {
    child_type_ = std::make_unique<const ArrowType>(*schema.children[0]);
  } else if (!parse_element_format(format) && !parse_temporal_format(format) &&
             !parse_decimal_format(format)) {
    fail("the Arrow type {} is not supported; cast it to a number or a string",
         describe_format(format));
  } else if (schema.dictionary != nullptr) {
    layout_ = Layout::kDictionary;
    child_type_ = std::make_unique<const ArrowType>(*schema.dictionary);
  }
  if (child_type_ && child_type_->is_list()) fail("nested Arrow lists are not supported");
}

bool ArrowType::parse_element_format(std::string_view format) {
  struct Entry {
    std::string_view format;
    size_t element_size;
    io::ElementType type;
    Layout layout = Layout::kElements;
  };
  using enum io::ElementType;
  constexpr auto kEntries = std::to_array<Entry>({
      {"c", 1, kInt8},
      {"C", 1, kUint8},
      {"s", 2, kInt16},
      {"S", 2, kUint16},
      {"i", 4, kInt32},
      {"I", 4, kUint32},
      {"l", 8, kInt64},
      {"L", 8, kUint64},
      {"f", 4, kFloat32},
      {"g", 8, kFloat64},
      {"u", 4, kText32},
      {"z", 4, kText32},
      {"U", 8, kText64},
      {"Z", 8, kText64},
      {"n", 0, kValue, Layout::kNull},
      {"b", 0, kValue, Layout::kBits},
      {"e", 2, kValue, Layout::kFloat16},
      {"tdD", 4, kValue, Layout::kDate32},
      {"vu", 16, kValue, Layout::kTextView},
      {"vz", 16, kValue, Layout::kTextView},
  });
  const auto* const entry = std::ranges::find(kEntries, format, &Entry::format);
  if (entry == kEntries.end()) return false;
  element_size_ = entry->element_size;
  element_type_ = entry->type;
  layout_ = entry->layout;
  return true;
}

// A timestamp counts from the UTC epoch whatever its time zone.
bool ArrowType::parse_temporal_format(std::string_view format) {
  const bool is_duration = format.starts_with("tD");
  if (!is_duration && !format.starts_with("ts") && format != "tdm") return false;
  ticks_per_second_ = std::pow(1000.0, std::string_view("smun").find(format.at(2)));
  element_type_ = io::ElementType::kDatetime;
  if (is_duration) layout_ = Layout::kDuration;
  return true;
}

// "d:PRECISION,SCALE[,BITS]"
bool ArrowType::parse_decimal_format(std::string_view format) {
  if (!format.starts_with("d:")) return false;
  std::vector<int> parameters;
  for (const auto part : std::views::split(format.substr(2), ',')) {
    parameters.push_back(parse_format_integer(std::string_view(part)));
  }
  layout_ = Layout::kDecimal;
  decimal_scale_ = parameters.at(1);
  element_size_ = parameters.size() > 2 ? static_cast<size_t>(parameters[2]) / 8 : sizeof(Int128);
  return element_size_ <= sizeof(Int128);
}

bool ArrowType::parse_list_format(std::string_view format) {
  if (format == "+l" || format == "+L" || format == "+vl" || format == "+vL") {
    layout_ = format[1] == 'v' ? Layout::kListView : Layout::kList;
    element_size_ = format.back() == 'l' ? 4 : 8;
  } else if (format.starts_with("+w:")) {
    layout_ = Layout::kFixedList;
    fixed_list_size_ = static_cast<size_t>(parse_format_integer(format.substr(3)));
  }
  return is_list();
}

std::optional<io::ValueArray> ArrowType::view_elements(const ArrowArray& array, size_t first,
                                                       size_t count) const {
  if (layout_ != Layout::kElements && layout_ != Layout::kDictionary) return std::nullopt;
  const size_t offset = static_cast<size_t>(array.offset) + first;
  return io::ValueArray{
      .type = element_type_,
      .data = static_cast<const char*>(array.buffers[1]) + offset * element_size_,
      .size = count,
      .stride = static_cast<ptrdiff_t>(element_size_),
      .validity = array.null_count != 0 ? static_cast<const uint8_t*>(array.buffers[0]) : nullptr,
      .validity_offset = offset,
      .text_bytes = array.n_buffers > 2 ? static_cast<const char*>(array.buffers[2]) : nullptr,
      .ticks_per_second = ticks_per_second_};
}

bool ArrowType::is_null(const ArrowArray& array, size_t index) const {
  if (layout_ == Layout::kNull) return true;
  return array.null_count != 0 && array.buffers[0] != nullptr &&
         !test_bit(array.buffers[0], static_cast<size_t>(array.offset) + index);
}

// An integer within 64 bits stays exact, since databases export ids as decimals.
io::Value ArrowType::decode_decimal(const char* element) const {
  Int128 digits = element_size_ == 4   ? load_unaligned<int32_t>(element)
                  : element_size_ == 8 ? load_unaligned<int64_t>(element)
                                       : load_unaligned<Int128>(element);
  int scale = decimal_scale_;
  for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
  if (scale == 0 && digits >= INT64_MIN && digits <= UINT64_MAX) {
    return digits < 0 ? io::Value::from_integer(static_cast<int64_t>(digits))
                      : io::Value::from_unsigned(static_cast<uint64_t>(digits));
  }
  const std::string text = std::format("{}e{}", digits, -scale);
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return io::Value::from_float64(number);
}

io::Value ArrowType::get_value(const ArrowArray& array, size_t index) const {
  if (is_null(array, index)) return {};
  const size_t offset = static_cast<size_t>(array.offset) + index;
  const char* element = static_cast<const char*>(array.buffers[1]) + offset * element_size_;
  switch (layout_) {
    case Layout::kBits:
      return io::Value::from_boolean(test_bit(array.buffers[1], offset));
    case Layout::kFloat16:
      return io::Value::from_float32(decode_float16(load_unaligned<uint16_t>(element)));
    case Layout::kDate32:
      return io::Value::from_datetime(86400.0 * load_unaligned<int32_t>(element));
    case Layout::kDuration:
      return io::Value::from_float64(static_cast<double>(load_unaligned<int64_t>(element)) /
                                     ticks_per_second_);
    case Layout::kDecimal:
      return decode_decimal(element);
    case Layout::kTextView:
      return decode_text_view(array, element);
    default:
      break;
  }
  const io::Value value = view_elements(array, index, 1)->get_value(0);
  if (!is_dictionary()) return value;
  if (value.unsigned_integer >= static_cast<uint64_t>(array.dictionary->length)) return {};
  return child_type_->get_value(*array.dictionary, value.unsigned_integer);
}

std::pair<size_t, size_t> ArrowType::get_list_range(const ArrowArray& array, size_t index) const {
  const size_t row = static_cast<size_t>(array.offset) + index;
  if (layout_ == Layout::kFixedList) return {row * fixed_list_size_, (row + 1) * fixed_list_size_};
  const auto load_offset = [&](size_t buffer, size_t element) -> size_t {
    return element_size_ == 4 ? load_unaligned<uint32_t>(array.buffers[buffer], element)
                              : load_unaligned<uint64_t>(array.buffers[buffer], element);
  };
  const size_t begin = load_offset(1, row);
  return {begin, layout_ == Layout::kList ? load_offset(1, row + 1) : begin + load_offset(2, row)};
}

}  // namespace edgefm::python
