#include "io/list_cell.h"

#include <algorithm>
#include <ranges>

#include "io/line_reader.h"
#include "io/numbers.h"

namespace edgefm::io {
namespace {

// NumPy breaks a long array over lines.
constexpr std::string_view kItemDelimiters = ", \t\r\n";

bool is_quote(char c) { return c == '\'' || c == '"'; }

void skip_to_item(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(kItemDelimiters), rest.size()));
}

std::string_view get_first_token(std::string_view rest) {
  return rest.substr(0, rest.find_first_of(kItemDelimiters));
}

// Returns the text from the first item up to the closing bracket.
std::string_view get_bracket_contents(std::string_view cell) {
  std::string_view contents = cell.substr(1, cell.size() - 2);
  skip_to_item(contents);
  return contents;
}

void split_list_literal(std::string_view cell, std::vector<std::string_view>& items) {
  for (std::string_view rest = get_bracket_contents(cell); !rest.empty(); skip_to_item(rest)) {
    const bool is_quoted = is_quote(rest[0]);
    const size_t end = is_quoted ? rest.find(rest[0], 1) : get_first_token(rest).size();
    const std::string_view item = is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end);
    if (end == std::string_view::npos || item.contains('\\') ||
        (!is_quoted && !parse_number(item))) {
      throw ListError(std::format(
          "the list {} has an item that is neither a number nor quoted text without a backslash; "
          "join the items with | instead",
          quote_excerpt(cell)));
    }
    items.push_back(trim_whitespace(item));
    rest.remove_prefix(is_quoted ? end + 1 : end);
  }
}

}  // namespace

bool is_list_literal(std::string_view cell) {
  if (cell.size() < 2 || cell.front() != '[' || cell.back() != ']') return false;
  if (cell.contains("]|")) return false;
  const std::string_view contents = get_bracket_contents(cell);
  return contents.empty() || is_quote(contents[0]) || contents.starts_with("np.") ||
         (parse_number(get_first_token(contents)) &&
          contents.find_first_not_of("0123456789+-.eE nan,\t\r\n") == std::string_view::npos);
}

bool is_list_text(std::string_view cell) { return cell.contains('|') || is_list_literal(cell); }

void split_list(std::string_view cell, std::vector<std::string_view>& items) {
  items.clear();
  if (is_list_literal(cell)) {
    split_list_literal(cell, items);
  } else if (!cell.empty()) {
    for (const auto item : std::views::split(cell, '|')) {
      items.push_back(trim_whitespace(std::string_view(item)));
    }
  }
}

}  // namespace edgefm::io
