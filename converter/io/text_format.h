// The number and date formats of a text column.
#pragma once

#include <cstdint>
#include <string_view>

namespace edgefm::io {

// kPoint reads "1.5" and "1.250". kComma reads "1,5", "1,250" and "1.5", but not "1.250", whose
// point may separate thousands. kUndetermined reads what kPoint does, and "1,5".
enum class Decimal : uint8_t { kPoint, kComma, kUndetermined };

// Of dates such as 01/02/2024. kUndetermined reads only the dates that have one interpretation.
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kUndetermined };

// As an option, each undetermined member is inferred for each column.
struct TextFormat {
  Decimal decimal = Decimal::kUndetermined;
  DateOrder date_order = DateOrder::kUndetermined;
  // Set for semicolon-separated files: a column that shows neither decimal mark uses the comma.
  bool defaults_to_comma = false;
};

// Whether `text` is a number in which `mark` can only be the decimal mark.
bool proves_decimal_mark(std::string_view text, char mark);

// Infers one column's format from its cells.
class TextFormatInference {
 public:
  // The members that `requested` determines are not inferred.
  explicit TextFormatInference(const TextFormat& requested) : requested_(requested) {}

  void add_cell(std::string_view cell);
  TextFormat get_format() const;
  // Whether neither the request nor a cell has determined the decimal mark.
  bool is_decimal_undetermined() const;

 private:
  TextFormat requested_;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
  bool has_day_first_date_ = false;
  bool has_month_first_date_ = false;
};

}  // namespace edgefm::io
