// Names and words in users' files.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace edgefm::io {

// These ignore the case of ASCII letters.
inline char to_ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words);

// Whether `text` denotes a missing number: empty text, NA, N/A, #N/A, NaN, NaT, null, None, \N, ?
// or a dash.
bool is_missing_value_token(std::string_view text);

// Whether `text` is the first cell of a spreadsheet's totals row, such as "Total" or "Sum:".
bool is_totals_token(std::string_view text);
// The error message for a totals row that could also be data.
std::string format_totals_row_error(std::string_view text);

// The words of a column name, in lower case: "movieId" and "Movie-ID" both give "movie" and "id".
std::vector<std::string> split_name_words(std::string_view name);

// Quotes and joins the first 24 names, for an error message.
std::string format_name_list(const std::vector<std::string>& names);

}  // namespace edgefm::io
