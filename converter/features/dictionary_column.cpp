#include "features/dictionary_column.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "io/datetime.h"
#include "io/line_reader.h"
#include "io/list_cell.h"
#include "io/unicode.h"

namespace edgefm::features {
namespace {

// Fills `keys` and `distinct`. `get_key(code)` returns the code's value, or nullopt if it is
// missing.
template <typename Key, typename GetKey>
void collect_distinct_values(const DictionaryColumn& cells, const GetKey& get_key,
                             std::vector<Key>& keys, DistinctValues& distinct) {
  std::vector<std::pair<Key, size_t>> coded;
  for (size_t code = 0; code < cells.code_count(); ++code) {
    if (cells.count(code) == 0) continue;
    if (std::optional<Key> key = get_key(code)) coded.emplace_back(std::move(*key), code);
  }
  std::ranges::sort(coded);
  distinct.value_indices.assign(cells.code_count(), DistinctValues::kMissing);
  for (auto& [key, code] : coded) {
    if (keys.empty() || keys.back() != key) {
      keys.push_back(std::move(key));
      distinct.counts.push_back(0);
    }
    distinct.counts.back() += cells.count(code);
    distinct.value_indices[code] = static_cast<uint32_t>(keys.size() - 1);
  }
}

// As in "12E3". Programs format a number with a decimal mark or a signed exponent: 1.2E4, 1e+05.
bool has_bare_exponent(std::string_view text) {
  return text.find_first_of("eE") != std::string_view::npos &&
         text.find_first_of(".,+-") == std::string_view::npos;
}

// Whether a column of integers has text cells that are ids, whose spelling is significant.
bool has_id_spelling(const DictionaryColumn& cells) {
  bool has_plus_sign = false;
  bool has_negative = false;
  bool has_unsigned_positive = false;
  const auto is_id_text = [&](std::string_view text) {
    if (io::is_missing_value_token(text) || io::is_any_of(text, {"true", "false"})) return false;
    has_plus_sign = has_plus_sign || text[0] == '+';
    has_negative = has_negative || text[0] == '-';
    has_unsigned_positive = has_unsigned_positive || (text[0] >= '1' && text[0] <= '9');
    return io::has_leading_zero(text) || has_bare_exponent(text);
  };
  if (cells.count_texts(is_id_text) > 0) return true;
  // In a column such as -1, 0, +1, the plus is a sign.
  return has_plus_sign && (!has_negative || has_unsigned_positive);
}

// Dictionary-encodes a column of text scalars. Returns any other column unchanged.
io::TableColumn encode_dictionary(io::TableColumn column) {
  if (column.fixed_list_size == 1U) column.fixed_list_size.reset();
  if (column.has_lists() || column.dictionary || column.values.type < io::ElementType::kText32) {
    return column;
  }
  io::TextColumnBuilder builder;
  for (size_t row = 0; row < column.size(); ++row) {
    const io::Value value = column.get_value(row);
    if (!value.is_text() && !value.is_null_or_nan()) return column;
    builder.append_text(value.is_text() ? value.get_text() : "");
  }
  io::TableColumn encoded = std::move(builder).build_column(column.name);
  encoded.is_categorical = column.is_categorical;
  return encoded;
}

}  // namespace

DictionaryColumn::DictionaryColumn(const io::Table& table, io::TableColumn column)
    : table_(&table),
      column_(encode_dictionary(std::move(column))),
      has_codes_(column_.dictionary && !column_.has_lists()) {
  if (has_codes_) {
    counts_.resize(column_.dictionary->size + 1);  // the last code is null
    for (size_t row = 0; row < size(); ++row) ++counts_[load_code(row)];
  }
  read_numbers();
}

DictionaryColumn::DictionaryColumn(const io::Table& table, io::TableColumn column,
                                   std::vector<uint64_t> counts)
    : table_(&table),
      column_(std::move(column)),
      has_codes_(true),
      holds_list_items_(true),
      counts_(std::move(counts)) {
  read_numbers();
}

size_t DictionaryColumn::load_code(size_t row) const {
  const io::ValueArray& codes = column_.values;
  const size_t null_code = column_.dictionary->size;
  if (codes.is_null(row)) return null_code;
  return codes.visit_numeric_type([&]<typename Code>(Code) {
    return std::min(static_cast<size_t>(codes.load_element<Code>(row)), null_code);
  });
}

io::Value DictionaryColumn::get_value(size_t code) const {
  if (column_.has_lists() || (has_codes_ && code == column_.dictionary->size)) return {};
  const io::Value value =
      has_codes_ ? column_.dictionary->get_value(code) : column_.get_value(code);
  return value.is_text() ? io::Value::from_text(trim_whitespace(value.get_text())) : value;
}

void DictionaryColumn::read_numbers() {
  numbers_.assign(has_codes_ ? counts_.size() : size(), NAN);
  io::TextFormatInference inference(table_->text_format);
  bool has_text = false;
  holds_booleans_ = true;
  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    if (!value.is_text() || count(code) == 0) continue;
    const std::string_view text = value.get_text();
    if (table_->lines.empty() && !io::is_valid_utf8(text)) {
      fail_at_code(code, quote_excerpt(text) + " is not valid UTF-8");
    }
    inference.add_cell(text);
    has_text = true;
    holds_booleans_ = holds_booleans_ &&
                      (io::is_any_of(text, {"true", "false"}) || io::is_missing_value_token(text));
  }
  holds_booleans_ = holds_booleans_ && has_text;
  text_format_ = inference.get_format();

  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    double& number = numbers_[code];
    if (value.is_text()) {
      number = holds_booleans_
                   ? io::parse_float(value.get_text()).value_or(NAN)
                   : io::parse_number(value.get_text(), text_format_.decimal).value_or(NAN);
    } else {
      number = value.to_double();
    }
    if (count(code) == 0) continue;
    if (std::isinf(number)) fail_at_code(code, "the value is infinite");
    if (std::isnan(number)) {
      non_numeric_count_ += is_non_numeric(code) ? count(code) : 0;
    } else {
      number_count_ += count(code);
      fraction_count_ += number == std::floor(number) ? 0 : count(code);
    }
  }
}

std::string DictionaryColumn::text(size_t code) const {
  if (!column_.has_lists()) return io::format_value(get_value(code));
  std::vector<io::Value> items;
  column_.read_row(code, items);
  std::string joined;
  for (const io::Value& item : items)
    joined += (&item == items.data() ? "" : "|") + io::format_value(item);
  return joined;
}

bool DictionaryColumn::is_non_numeric(size_t code) const {
  if (!std::isnan(number(code))) return false;
  if (column_.has_lists()) return !text(code).empty();
  const io::Value value = get_value(code);
  return value.is_text() && !io::is_missing_value_token(value.get_text());
}

std::optional<int64_t> DictionaryColumn::get_integer(size_t code) const {
  const io::Value value = get_value(code);
  if (value.type == io::Value::Type::kInteger) return value.integer;
  if (value.is_text() && !holds_booleans_) {
    return io::parse_integer(value.get_text(), text_format_.decimal);
  }
  if (value.type != io::Value::Type::kDatetime && std::abs(number(code)) < 0x1p63) {
    return static_cast<int64_t>(number(code));
  }
  return std::nullopt;
}

DistinctValues DictionaryColumn::distinct() const {
  const bool is_numeric = number_count_ > 0 && non_numeric_count_ == 0;
  bool has_integers = is_numeric && fraction_count_ == 0 && !has_id_spelling(*this);
  for (size_t code = 0; has_integers && code < code_count(); ++code) {
    has_integers = std::isnan(number(code)) || count(code) == 0 || get_integer(code);
  }
  if (has_integers) return find_distinct_integers();
  const auto get_key = [&](size_t code) {
    std::string key = text(code);
    if (is_numeric) std::ranges::replace(key, ',', '.');
    return key.empty() ? std::nullopt : std::optional(std::move(key));
  };
  DistinctValues result;
  collect_distinct_values(*this, get_key, result.strings, result);
  return result;
}

DistinctValues DictionaryColumn::find_distinct_integers() const {
  DistinctValues result;
  collect_distinct_values(
      *this, [&](size_t code) { return get_integer(code); }, result.integers, result);
  return result;
}

uint64_t DictionaryColumn::count_datetimes() const {
  uint64_t row_count = 0;
  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    if (value.type == io::Value::Type::kDatetime ||
        (value.is_text() && std::isnan(number(code)) && io::is_datetime(value.get_text()))) {
      row_count += count(code);
    }
  }
  return row_count;
}

std::vector<double> DictionaryColumn::read_datetimes() const {
  std::vector<double> seconds = numbers_;
  for (size_t code = 0; code < code_count(); ++code) {
    if (count(code) == 0 || !is_non_numeric(code)) continue;
    const std::string cell = text(code);
    const std::optional<double> parsed = io::parse_datetime(cell, text_format_.date_order);
    if (!parsed) fail_at_code(code, io::format_datetime_error(cell, text_format_.date_order));
    seconds[code] = *parsed;
  }
  return seconds;
}

std::vector<float> DictionaryColumn::read_labels() const {
  std::vector<float> labels(code_count());
  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    labels[code] = value.is_text()
                       ? io::parse_label(value.get_text(), text_format_.decimal).value_or(NAN)
                       : static_cast<float>(number(code));
  }
  for (size_t row = 0; row < size(); ++row) {
    if (std::isfinite(labels[code(row)])) continue;
    fail_at(row, std::format("{} is not a label; give a number with no thousands separator, true "
                             "or false, yes or no, Y or N",
                             quote_excerpt(text(code(row)))));
  }
  return labels;
}

uint64_t DictionaryColumn::count_lists() const {
  return column_.has_lists() ? size() : count_texts(io::is_list_text);
}

ListColumn DictionaryColumn::split_lists() const {
  io::TextColumnBuilder builder;
  std::vector<size_t> offsets{0};
  size_t item_count = 0;
  const auto append_item = [&](std::string_view item) {
    builder.append_text(item);
    ++item_count;
  };
  std::vector<io::Value> values(1);
  std::vector<std::string_view> texts;
  for (size_t code = 0; code < code_count(); ++code) {
    bool is_list = false;
    if (column_.has_lists()) {
      is_list = column_.read_row(code, values);
    } else {
      values[0] = count(code) == 0 ? io::Value() : get_value(code);
    }
    for (const io::Value& value : values) {
      if (io::exceeds_integer_precision(value))
        fail_at_code(code, io::format_precision_error(value));
      if (!value.is_text()) {
        const std::string item = io::format_value(value);
        if (is_list || !item.empty()) append_item(item);
      } else if (is_list) {
        append_item(value.get_text());
      } else {
        try {
          io::split_list(trim_whitespace(value.get_text()), texts);
        } catch (const io::ListError& error) {
          fail_at_code(code, error.what());
        }
        std::ranges::for_each(texts, append_item);
      }
    }
    offsets.push_back(item_count);
  }
  io::TableColumn items = std::move(builder).build_column(column_.name);
  std::vector<uint64_t> counts(items.dictionary->size + 1);
  for (size_t code = 0; code < code_count(); ++code) {
    for (size_t item = offsets[code]; item < offsets[code + 1]; ++item) {
      counts[items.values.load_element<uint32_t>(item)] += count(code);
    }
  }
  return {DictionaryColumn(*table_, std::move(items), std::move(counts)), std::move(offsets)};
}

void DictionaryColumn::require_numbers(std::string_view hint) const {
  for (size_t row = 0; non_numeric_count_ > 0 && row < size(); ++row) {
    if (!is_non_numeric(code(row))) continue;
    fail_at(row, io::format_parse_error(text(code(row)), text_format_.decimal) + std::string(hint));
  }
}

void DictionaryColumn::require_unambiguous_categories(std::string_view option) const {
  if (holds_booleans_ || non_numeric_count_ == 0) return;
  std::unordered_map<std::string, std::string_view> texts_by_folded_text;
  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    if (!value.is_text() || count(code) == 0) continue;
    const std::string_view cell = value.get_text();
    const std::string_view earlier =
        texts_by_folded_text.try_emplace(io::fold_case_and_form(cell), cell).first->second;
    if (earlier == cell) continue;
    fail_at_code(code,
                 std::format("{} and {} differ only in letter case or Unicode form; use one "
                             "spelling, or keep them distinct with {} {}",
                             quote_excerpt(earlier), quote_excerpt(cell), option, column_.name));
  }
}

void DictionaryColumn::require_exact_ids() const {
  for (size_t code = 0; code < code_count(); ++code) {
    const io::Value value = get_value(code);
    if (count(code) != 0 && io::exceeds_integer_precision(value)) {
      fail_at_code(code, io::format_precision_error(value));
    }
    // A spreadsheet saves a long id as 1.23457E+17.
    if (count(code) != 0 && value.is_text() && value.get_text().contains("E+") &&
        !std::isnan(number(code))) {
      fail_at_code(code,
                   quote_excerpt(value.get_text()) +
                       " is an id that lost digits in a spreadsheet; save the column as text");
    }
  }
}

std::optional<size_t> DictionaryColumn::find_row(std::string_view cell) const {
  for (size_t row = 0; row < size(); ++row) {
    if (text(code(row)) == cell) return row;
  }
  return std::nullopt;
}

void DictionaryColumn::fail_at(size_t row, std::string_view cause) const {
  if (holds_list_items_)
    fail("{}: column {}: {}", table_->name, quote_excerpt(column_.name), cause);
  table_->fail_at(row, column_, cause);
}

void DictionaryColumn::fail_at_code(size_t failed_code, std::string_view cause) const {
  size_t row = 0;
  while (row + 1 < size() && code(row) != failed_code) ++row;
  fail_at(row, cause);
}

}  // namespace edgefm::features
