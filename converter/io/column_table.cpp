#include "io/column_table.h"

#include <algorithm>
#include <functional>
#include <type_traits>

#include "io/line_reader.h"

namespace edgefm::io {
namespace {

struct TextStorage {
  std::string bytes;
  std::vector<int64_t> offsets;
  std::vector<uint32_t> codes;
};

template <typename Element>
ValueArray view_vector(ElementType type, const std::vector<Element>& elements) {
  return {type, reinterpret_cast<const char*>(elements.data()), elements.size(), sizeof(Element)};
}

TableColumn make_dictionary_column(std::string name, TextStorage contents) {
  const auto storage = std::make_shared<const TextStorage>(std::move(contents));
  ValueArray dictionary = view_vector(ElementType::kText64, storage->offsets);
  --dictionary.size;
  dictionary.text_bytes = storage->bytes.data();
  return {.name = std::move(name),
          .row_count = storage->codes.size(),
          .values = view_vector(ElementType::kUint32, storage->codes),
          .dictionary = dictionary,
          .storage = storage};
}

template <typename Offset>
Value load_text(const ValueArray& array, size_t index) {
  const auto begin = array.load_element<Offset>(index);
  const auto end = array.load_element<Offset>(index + 1);
  return Value::from_text({array.text_bytes + begin, static_cast<size_t>(end - begin)});
}

}  // namespace

Value ValueArray::get_value(size_t index, ptrdiff_t byte_offset) const {
  if (is_null(index)) return {};
  switch (type) {
    case ElementType::kBoolean:
      return Value::from_boolean(load_element<uint8_t>(index, byte_offset) != 0);
    case ElementType::kDatetime: {
      const auto ticks = load_element<int64_t>(index, byte_offset);
      if (ticks == INT64_MIN) return {};
      // Extended precision keeps whole seconds exact when the ticks are nanoseconds.
      return Value::from_datetime(
          static_cast<double>(static_cast<long double>(ticks) / ticks_per_second));
    }
    case ElementType::kText32:
      return load_text<int32_t>(*this, index);
    case ElementType::kText64:
      return load_text<int64_t>(*this, index);
    case ElementType::kValue:
      return load_element<Value>(index, byte_offset);
    default:
      return visit_numeric_type([&]<typename Number>(Number) {
        const auto number = load_element<Number>(index, byte_offset);
        if constexpr (std::is_same_v<Number, float>) {
          return Value::from_float32(number);
        } else if constexpr (std::is_same_v<Number, double>) {
          return Value::from_float64(number);
        } else if constexpr (std::is_same_v<Number, uint64_t>) {
          return Value::from_unsigned(number);
        } else {
          return Value::from_integer(number);
        }
      });
  }
}

Value TableColumn::get_value(size_t index, ptrdiff_t byte_offset) const {
  const Value value = values.get_value(index, byte_offset);
  if (!dictionary) return value;
  const auto code = static_cast<size_t>(value.integer);
  const bool is_valid = value.type == Value::Type::kInteger && code < dictionary->size;
  return is_valid ? dictionary->get_value(code) : Value();
}

bool TableColumn::read_row(size_t row, std::vector<Value>& items) const {
  items.clear();
  if (list_offsets != nullptr) {
    for (int64_t index = list_offsets[row]; index < list_offsets[row + 1]; ++index) {
      items.push_back(get_value(static_cast<size_t>(index)));
    }
    if (list_flags == nullptr || list_flags[row] != 0) return true;
    items.resize(1);
    return false;
  }
  for (size_t item = 0; item < fixed_list_size.value_or(1); ++item) {
    items.push_back(get_value(row, static_cast<ptrdiff_t>(item) * item_stride));
  }
  return fixed_list_size.has_value();
}

void Table::fail_at(size_t row, const TableColumn& column, std::string_view cause) const {
  const std::string message = std::format("column {}: {}", quote_excerpt(column.name), cause);
  if (row < lines.size()) fail_at_line(name, lines[row], message);
  fail("{}: row {}: {}", name, row, message);
}

std::string_view TextColumnBuilder::get_text(uint32_t code) const {
  return {bytes_.data() + offsets_[code], bytes_.data() + offsets_[code + 1]};
}

void TextColumnBuilder::append_text(std::string_view text) {
  constexpr size_t kMaxCacheSize = size_t{1} << 18U;
  const size_t text_count = offsets_.size() - 1;
  if (cache_.size() < std::min(8 * text_count + 8, kMaxCacheSize)) {
    cache_.assign(4 * cache_.size() + 64, 0);
  }
  uint32_t& code = cache_[std::hash<std::string_view>()(text) % cache_.size()];
  if (code >= text_count || get_text(code) != text) {
    code = static_cast<uint32_t>(text_count);
    bytes_ += text;
    offsets_.push_back(std::ssize(bytes_));
  }
  codes_.push_back(code);
}

TableColumn TextColumnBuilder::build_column(std::string name) && {
  return make_dictionary_column(std::move(name),
                                {std::move(bytes_), std::move(offsets_), std::move(codes_)});
}

TableColumn make_text_column(std::string name, std::span<const std::string> cells) {
  TextColumnBuilder builder;
  for (const std::string& cell : cells) builder.append_text(cell);
  return std::move(builder).build_column(std::move(name));
}

TableColumn make_text_column(std::string name, std::span<const std::string> texts,
                             std::vector<uint32_t> codes) {
  TextStorage storage{"", {0}, std::move(codes)};
  for (const std::string& text : texts) {
    storage.bytes += text;
    storage.offsets.push_back(std::ssize(storage.bytes));
  }
  return make_dictionary_column(std::move(name), std::move(storage));
}

TableColumn make_number_column(std::string name, std::vector<double> numbers) {
  const auto storage = std::make_shared<const std::vector<double>>(std::move(numbers));
  return {.name = std::move(name),
          .row_count = storage->size(),
          .values = view_vector(ElementType::kFloat64, *storage),
          .storage = storage};
}

size_t get_row_count(const Table& table) {
  for (const TableColumn& column : table.columns) {
    const TableColumn& first = table.columns[0];
    if (column.size() != first.size()) {
      fail("{}: the columns differ in length: {} has {} rows, but {} has {}", table.name,
           quote_excerpt(column.name), column.size(), quote_excerpt(first.name), first.size());
    }
  }
  return table.columns.empty() ? 0 : table.columns[0].size();
}

}  // namespace edgefm::io
