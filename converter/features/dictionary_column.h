// A table's column as the trainers read it: as text, numbers, datetimes or lists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/column_table.h"
#include "io/training_table.h"

namespace edgefm::features {

// A column's distinct values in ascending order: integers if all are integers, and otherwise
// strings.
struct DistinctValues {
  static constexpr uint32_t kMissing = 0xFFFFFFFF;

  std::vector<int64_t> integers;
  std::vector<std::string> strings;
  std::vector<uint64_t> counts;         // the row count of each value
  std::vector<uint32_t> value_indices;  // by code: index of the value, or kMissing
};

struct ListColumn;

// A dictionary-encoded column. Equal cells usually share a code, so most work is done once per
// code, not per row. Text is trimmed. A column of true and false, in any letter case, is read as 1
// and 0.
class DictionaryColumn {
 public:
  // The table must outlive it. The column need not be one of the table's.
  DictionaryColumn(const io::Table& table, io::TableColumn column);

  const io::Table& table() const { return *table_; }
  const io::TableColumn& column() const { return column_; }
  size_t size() const { return column_.row_count; }

  size_t code_count() const { return numbers_.size(); }
  size_t code(size_t row) const { return has_codes_ ? load_code(row) : row; }
  uint64_t count(size_t code) const { return has_codes_ ? counts_[code] : 1; }
  // The value formatted as a CSV cell; "" if missing. A list's items are joined by '|'.
  std::string text(size_t code) const;
  // NaN if missing or not a number. A typed datetime is its seconds since 1970.
  double number(size_t code) const { return numbers_[code]; }
  // The decimal mark and date order of this column.
  const io::TextFormat& get_text_format() const { return text_format_; }

  // The counts of rows that hold a number, a non-integer number, and non-numeric, non-missing text.
  uint64_t number_count() const { return number_count_; }
  uint64_t fraction_count() const { return fraction_count_; }
  uint64_t non_numeric_count() const { return non_numeric_count_; }

  // Counts the rows whose value is text that satisfies `predicate`.
  template <typename Predicate>
  uint64_t count_texts(const Predicate& predicate) const {
    uint64_t row_count = 0;
    for (size_t code = 0; code < code_count(); ++code) {
      const io::Value value = get_value(code);
      if (value.is_text() && predicate(value.get_text())) row_count += count(code);
    }
    return row_count;
  }

  // An id such as "007", "12E3" or "+44", or an integer beyond int64, makes all values strings.
  DistinctValues distinct() const;
  // The distinct values of the integer cells. All other cells count as missing.
  DistinctValues find_distinct_integers() const;

  // Counts the rows that hold a typed datetime or datetime text, even one whose date order is
  // ambiguous.
  uint64_t count_datetimes() const;
  // By code: seconds since 1970, or NaN if missing. A number is taken as seconds. Fails at any
  // other cell, and at a date whose order of day and month the column does not determine.
  std::vector<double> read_datetimes() const;

  // Returns each code's label. Fails at the first row without a number or a boolean word (true,
  // yes, Y, T ...).
  std::vector<float> read_labels() const;

  // Counts the rows that hold a typed list, or text such as a|b or ['a', 'b'].
  uint64_t count_lists() const;
  // Splits each cell into items. A cell that is not a list has one item, or none if it is missing.
  ListColumn split_lists() const;

  // Fails at the first cell that is neither missing nor a number, if there is one.
  void require_numbers(std::string_view hint) const;
  // Fails if two categories differ only in letter case or Unicode normalization form. The message
  // names both, and `option` as the way to keep them distinct.
  void require_unambiguous_categories(std::string_view option) const;
  // Fails at a float that is too large to identify one integer, and so cannot be a category.
  void require_exact_ids() const;

  // The first row that has this text, if any.
  std::optional<size_t> find_row(std::string_view cell) const;
  [[noreturn]] void fail_at(size_t row, std::string_view cause) const;

 private:
  DictionaryColumn(const io::Table& table, io::TableColumn column, std::vector<uint64_t> counts);

  size_t load_code(size_t row) const;
  // Null for a typed list.
  io::Value get_value(size_t code) const;
  std::optional<int64_t> get_integer(size_t code) const;
  bool is_non_numeric(size_t code) const;
  void read_numbers();
  [[noreturn]] void fail_at_code(size_t code, std::string_view cause) const;

  const io::Table* table_;
  io::TableColumn column_;
  bool has_codes_;
  bool holds_list_items_ = false;  // then a row is an item, and has no line number
  bool holds_booleans_ = false;
  io::TextFormat text_format_;
  std::vector<double> numbers_;
  std::vector<uint64_t> counts_;
  uint64_t number_count_ = 0;
  uint64_t fraction_count_ = 0;
  uint64_t non_numeric_count_ = 0;
};

// The list with code c has the items items.code(i), for i from offsets[c] up to offsets[c + 1].
// items.count() counts occurrences in all rows of the list column. An item takes 4 bytes.
struct ListColumn {
  DictionaryColumn items;
  std::vector<size_t> offsets;
};

}  // namespace edgefm::features
