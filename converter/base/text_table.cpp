#include "base/text_table.h"

#include <algorithm>
#include <format>

namespace edgefm::inline base {

std::string format_text_table(const TextTable& table, std::string_view alignments) {
  const auto measure_width = [](const std::string& cell) {
    const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    return static_cast<size_t>(std::count_if(cell.begin(), cell.end(), starts_character));
  };
  std::vector<size_t> widths(alignments.size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], measure_width(row[i]));
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - measure_width(row[i]), ' ');
      text += "  " + (alignments[i] == '<' ? row[i] + padding : padding + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_grouped_digits(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string format_bytes(uint64_t bytes) { return format_grouped_digits(bytes) + " bytes"; }

std::string format_percent(double part, double whole) {
  return std::format("{:.1f}%", 100 * part / whole);
}

std::string format_drift(double drift) { return std::format("{:.2g}", drift); }

std::string escape_name(std::string_view name) {
  const std::string escaped = std::format("{:?}", name);
  return escaped.size() == name.size() + 2 ? std::string(name) : escaped;
}

}  // namespace edgefm::inline base
