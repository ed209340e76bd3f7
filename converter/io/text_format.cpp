#include "io/text_format.h"

#include <ranges>

#include "io/datetime.h"
#include "io/line_reader.h"
#include "io/numbers.h"

namespace edgefm::io {

bool proves_decimal_mark(std::string_view text, char mark) {
  return text.contains(mark) && !may_have_thousands_separator(text, mark) &&
         parse_number(text, Decimal::kComma);
}

bool TextFormatInference::is_decimal_undetermined() const {
  return requested_.decimal == Decimal::kUndetermined && !has_decimal_point_ && !has_decimal_comma_;
}

void TextFormatInference::add_cell(std::string_view cell) {
  for (const auto part : std::views::split(cell, '|')) {
    const std::string_view item = trim_whitespace(std::string_view(part));
    has_decimal_point_ = has_decimal_point_ || proves_decimal_mark(item, '.');
    has_decimal_comma_ = has_decimal_comma_ || proves_decimal_mark(item, ',');
  }
  // The shortest date is 1/2/24. This test skips the date parser for numbers.
  if (cell.size() < 6 || parse_number(cell)) return;
  const DateOrder order = detect_date_order(cell);
  has_day_first_date_ = has_day_first_date_ || order == DateOrder::kDayFirst;
  has_month_first_date_ = has_month_first_date_ || order == DateOrder::kMonthFirst;
}

TextFormat TextFormatInference::get_format() const {
  TextFormat format = requested_;
  if (format.decimal == Decimal::kUndetermined) {
    if (has_decimal_point_) {
      format.decimal = Decimal::kPoint;
    } else if (has_decimal_comma_ || format.defaults_to_comma) {
      format.decimal = Decimal::kComma;
    }
  }
  if (format.date_order == DateOrder::kUndetermined &&
      has_day_first_date_ != has_month_first_date_) {
    format.date_order = has_day_first_date_ ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return format;
}

}  // namespace edgefm::io
