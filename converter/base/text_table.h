// Number and table formatting that all reports share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace edgefm::inline base {

// The first row is the heading.
using TextTable = std::vector<std::vector<std::string>>;

// Aligns the columns. `alignments` has '<' or '>' for each. Each line is indented and ends in '\n'.
std::string format_text_table(const TextTable& table, std::string_view alignments);

// "12,345".
std::string format_grouped_digits(uint64_t number);
// "12,345 bytes".
std::string format_bytes(uint64_t bytes);
// "31.2%".
std::string format_percent(double part, double whole);
// Two significant digits.
std::string format_drift(double drift);

// Returns `name`, quoted and escaped if it contains control characters, quotes or backslashes.
std::string escape_name(std::string_view name);

}  // namespace edgefm::inline base
