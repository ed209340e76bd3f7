#include "io/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/line_reader.h"

namespace edgefm::io {
namespace {

constexpr std::string_view kDigitCharacters = "0123456789";

// Removes leading and trailing currency signs, percent signs and spaces from UTF-8 text.
std::string_view strip_units(std::string_view text) {
  for (const std::string_view unit : {"$", "€", "£", "¥", "%", " ", "\u00A0"}) {
    if (text.starts_with(unit)) text.remove_prefix(unit.size());
    if (text.size() > unit.size() && text.ends_with(unit)) {
      text.remove_suffix(unit.size());
    }
  }
  return text;
}

// Whether the text is digits in groups of three between `mark`s, with an optional fraction.
bool is_grouped_by(std::string_view text, std::string_view mark) {
  const size_t first = text.find_first_not_of(kDigitCharacters);
  if (first < 1 || first > 3 || text[0] == '0') return false;
  std::string_view rest = text.substr(first);
  while (rest.starts_with(mark)) {
    rest.remove_prefix(mark.size());
    if (std::min(rest.find_first_not_of(kDigitCharacters), rest.size()) != 3) return false;
    rest.remove_prefix(3);
  }
  if (rest.size() + first == text.size()) return false;
  return rest.empty() || ((rest[0] == '.' || rest[0] == ',') &&
                          rest.find_first_not_of(kDigitCharacters, 1) == std::string_view::npos);
}

}  // namespace

bool may_have_thousands_separator(std::string_view text, char mark) {
  if (!text.empty() && (text[0] == '-' || text[0] == '+')) text.remove_prefix(1);
  const size_t position = text.find(mark);
  return position >= 1 && position <= 3 && text.size() == position + 4 && text[0] != '0' &&
         std::ranges::count_if(text, [](char c) { return c < '0' || c > '9'; }) == 1;
}

std::optional<double> parse_number(std::string_view text, Decimal decimal) {
  if (text.empty()) return std::nullopt;
  if (decimal == Decimal::kComma && may_have_thousands_separator(text, '.')) return std::nullopt;
  const char* const last = text.data() + text.size();
  double value = 0;
  const char* end = scan_real(text.data(), last, value);
  if (end != last && (decimal == Decimal::kComma || (decimal == Decimal::kUndetermined &&
                                                     !may_have_thousands_separator(text, ',')))) {
    end = scan_real(text.data(), last, value, ',');
  }
  if (end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<int64_t> parse_integer(std::string_view text, Decimal decimal) {
  const char* const last = text.data() + text.size();
  int64_t value = 0;
  const bool has_plus_sign = text.size() > 1 && text[0] == '+' && text[1] != '-';
  const auto [stop, error] = std::from_chars(text.data() + (has_plus_sign ? 1 : 0), last, value);
  if (error == std::errc() && stop == last) return value;

  // From 2^53 on, whatever wrote the number as a real may have rounded it to another id.
  const std::optional<double> real = parse_number(text, decimal);
  if (!real || std::abs(*real) >= 0x1p53 || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::optional<float> parse_float(std::string_view text, Decimal decimal) {
  if (const std::optional<double> number = parse_number(text, decimal)) {
    const auto label = static_cast<float>(*number);
    return std::isfinite(label) ? std::optional(label) : std::nullopt;
  }
  if (is_any_of(text, {"true", "yes"})) return 1.0F;
  if (is_any_of(text, {"false", "no"})) return 0.0F;
  return std::nullopt;
}

std::optional<float> parse_label(std::string_view text, Decimal decimal) {
  if (const std::optional<float> label = parse_float(text, decimal)) return label;
  if (is_any_of(text, {"y", "t", "on", "positive", "pos"})) return 1.0F;
  if (is_any_of(text, {"n", "f", "off", "negative", "neg"})) return 0.0F;
  return std::nullopt;
}

bool is_formatted_number(std::string_view text) {
  if (!text.empty() && text[0] == '-') text.remove_prefix(1);
  const std::string_view number = strip_units(text);
  for (const std::string_view mark : {",", ".", "'", " ", "\u00A0", "\u202F"}) {
    if (is_grouped_by(number, mark)) return true;
  }
  return number.size() < text.size() && parse_number(number, Decimal::kComma);
}

std::string format_parse_error(std::string_view text, Decimal decimal) {
  if (text.empty()) return "the cell is empty, but must hold a number";
  if (may_have_thousands_separator(text, decimal == Decimal::kComma ? '.' : ',')) {
    return quote_excerpt(text) +
           " could be thousands or a fraction; save numbers without grouping, " +
           "or pass --decimal " + (decimal == Decimal::kComma ? "point" : "comma") +
           " if it is a fraction";
  }
  if (!parse_number(text, decimal) && parse_number(text, Decimal::kComma)) {
    return quote_excerpt(text) + " has a decimal comma, but this column's --decimal is the point";
  }
  if (parse_number(text, decimal)) return quote_excerpt(text) + " is too large";
  if (is_formatted_number(text)) {
    return quote_excerpt(text) + " is formatted; save numbers without grouping or units";
  }
  return quote_excerpt(text) + " is not a finite number";
}

std::optional<size_t> find_non_integer_id(const std::vector<std::string>& ids) {
  constexpr size_t kMaxNonIntegerCount = 3;
  constexpr size_t kMinIdsPerNonInteger = 6;
  std::vector<size_t> non_integer_indices;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (!parse_integer(ids[i]) && !is_missing_value_token(ids[i])) non_integer_indices.push_back(i);
    if (non_integer_indices.size() > kMaxNonIntegerCount || has_leading_zero(ids[i]))
      return std::nullopt;
  }
  if (non_integer_indices.empty() || ids.size() < kMinIdsPerNonInteger * non_integer_indices.size())
    return std::nullopt;
  return non_integer_indices[0];
}

}  // namespace edgefm::io
