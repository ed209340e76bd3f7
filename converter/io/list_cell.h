// A cell that holds several items: a|b, or ['a', 'b'] and [1 2] as Python and JSON print a list.
#pragma once

#include <string_view>
#include <vector>

#include "base/error.h"

namespace edgefm::io {

// The message names the cell; the caller adds the location.
class ListError : public Error {
 public:
  using Error::Error;
};

// Whether a cell contains '|' or is a list literal. Text such as [REC] is neither.
bool is_list_text(std::string_view cell);
// Whether the cell is a list in brackets, such as ['a', 'b'].
bool is_list_literal(std::string_view cell);

// Replaces `items` with the trimmed items of `cell`. An empty cell has none. Throws a ListError for
// a list literal with an item that is neither a number nor quoted text without escapes.
void split_list(std::string_view cell, std::vector<std::string_view>& items);

}  // namespace edgefm::io
