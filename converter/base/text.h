// String utilities.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

namespace edgefm::inline base {

// Quotes, escapes and truncates user text for an error message.
std::string quote_excerpt(std::string_view text);

// Removes leading and trailing spaces, tabs and carriage returns.
inline std::string_view trim_whitespace(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Removes the first line from `lines` and returns it without its terminator. `lines` must end in
// '\n'.
inline std::string_view pop_line(std::string_view& lines) {
  std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(line.size() + 1);
  while (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  return line;
}

// Joins strings, or integers in decimal.
template <typename Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  for (bool is_first = true; const auto& item : items) {
    if (!is_first) text += separator;
    is_first = false;
    if constexpr (std::integral<std::remove_cvref_t<decltype(item)>>) {
      text += std::to_string(item);
    } else {
      text += item;
    }
  }
  return text;
}

constexpr size_t kMaxNumberLength = 25;

// Writes the fewest digits that read back as `number`, and returns their end. Unlike std::format's
// "{}", it uses an exponent only outside [1e-4, 1e16), so that 100000 is not spelled 1e+05.
template <std::floating_point Float>
char* write_number(char* output, Float number) {
  const Float magnitude = std::abs(number);
  const bool is_fixed = magnitude == 0 || (magnitude >= Float(1e-4) && magnitude < Float(1e16));
  return std::to_chars(output, output + kMaxNumberLength, number,
                       is_fixed ? std::chars_format::fixed : std::chars_format::scientific)
      .ptr;
}

template <std::floating_point Float>
std::string format_number(Float number) {
  char buffer[kMaxNumberLength];
  return {buffer, write_number(buffer, number)};
}

}  // namespace edgefm::inline base
