// Locale-independent number parsing.
#pragma once

#include <fast_float/fast_float.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_format.h"
#include "io/words.h"

namespace edgefm::io {

// Reads the float or double at `first`, and returns its end, or null if there is none. It accepts a
// leading plus, and also "nan" and "inf": the caller decides about those.
template <typename Real>
const char* scan_real(const char* first, const char* last, Real& value, char decimal_mark = '.') {
  if (last - first > 1 && first[0] == '+' && first[1] != '-') ++first;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto result = fast_float::from_chars_advanced(first, last, value, options);
  // Newer fast_float calls overflow and underflow errors, but still gives infinity or zero.
  return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

// Whether the digits around `mark` could be an integer with one thousands separator.
bool may_have_thousands_separator(std::string_view text, char mark);

// These functions return nullopt unless all of `text` matches.

// A finite number.
std::optional<double> parse_number(std::string_view text, Decimal decimal = Decimal::kPoint);
// Any int64 in plain digits; below 2^53, also forms such as "25.0" and "2.5e1".
std::optional<int64_t> parse_integer(std::string_view text, Decimal decimal = Decimal::kPoint);
// A number that is finite as a float; or true or yes for 1, and false or no for 0, in any case.
std::optional<float> parse_float(std::string_view text, Decimal decimal = Decimal::kPoint);
// The same, and also the abbreviations and other words of a binary label, such as Y, N, T and F.
std::optional<float> parse_label(std::string_view text, Decimal decimal = Decimal::kPoint);

// Whether parse_float accepts `cell` with either decimal mark.
inline bool is_number_cell(std::string_view cell) {
  return parse_float(cell) || parse_float(cell, Decimal::kComma);
}

// Whether a number is written for display, as "1,902.65", "1 902", "$19" and "4%" are.
bool is_formatted_number(std::string_view text);

// The error message for text that parse_number or parse_label rejected.
std::string format_parse_error(std::string_view text, Decimal decimal);

// If all but at most three of the distinct `ids` are integers, returns the index of the first that
// is not. Such a value is probably a data error, and would make all the other ids text.
std::optional<size_t> find_non_integer_id(const std::vector<std::string>& ids);

// As in "007", which is a code, not a quantity.
inline bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

}  // namespace edgefm::io
