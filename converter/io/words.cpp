#include "io/words.h"

#include <algorithm>

#include "io/line_reader.h"

namespace edgefm::io {

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_ascii_lower(x) == to_ascii_lower(y); });
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [text](std::string_view word) { return equal_ignoring_case(text, word); });
}

bool is_missing_value_token(std::string_view text) {
  return is_any_of(text, {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none",
                          "\\n", "?", "-", "--", "\u2013", "\u2014"});
}

bool is_totals_token(std::string_view text) {
  if (!text.empty() && text.back() == ':') text.remove_suffix(1);
  return is_any_of(text, {"total", "totals", "subtotal", "grand total", "sum"});
}

std::string format_totals_row_error(std::string_view text) {
  return quote_excerpt(text) +
         " looks like a row of totals; delete it or, if it is data, move it up";
}

std::vector<std::string> split_name_words(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_lower = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    if (is_upper(c) || is_lower(c)) {
      const bool continues_word = is_upper(previous) || (is_lower(previous) && is_lower(c));
      if (!continues_word) words.emplace_back();
      words.back() += to_ascii_lower(c);
    }
    previous = c;
  }
  return words;
}

std::string format_name_list(const std::vector<std::string>& names) {
  constexpr size_t kMaxNameCount = 24;
  std::string text = names.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(names.size(), kMaxNameCount); ++i) {
    text += (i == 0 ? "" : ", ") + quote_excerpt(names[i]);
  }
  return names.size() > kMaxNameCount ? text + ", ..." : text;
}

}  // namespace edgefm::io
