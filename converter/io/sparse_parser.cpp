#include "io/sparse_parser.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <format>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "io/numbers.h"
#include "io/reserve_entries.h"

namespace edgefm::io {
namespace {

// The number of lines searched for the first entry, including comments and rows without entries.
constexpr size_t kMaxDetectionLineCount = 65536;
constexpr uint32_t kMaxFieldIndex = std::numeric_limits<uint16_t>::max();

// xLearn also writes commas between entries, and a spreadsheet semicolons and quotation marks.
bool is_delimiter(char c) {
  return c == ' ' || c == '\t' || c == ',' || c == '\r' || c == ';' || c == '"';
}

bool is_query_id(std::string_view token) { return token.starts_with("qid:"); }

struct SparseEntry {
  uint32_t field = 0;
  uint32_t id = 0;
  float value = 1;
};

// Reads one to nine digits and a colon, or returns null.
inline const char* scan_index(const char* text, uint32_t& index) {
  const auto get_digit = [text](size_t offset) { return static_cast<uint8_t>(text[offset]) - 48U; };
  index = get_digit(0);
  if (index > 9) return nullptr;
#pragma GCC unroll 9
  for (size_t size = 1; size <= 9; ++size) {
    const uint32_t digit = get_digit(size);
    if (digit > 9) return text[size] == ':' ? text + size + 1 : nullptr;
    index = index * 10 + digit;
  }
  return nullptr;
}

// Out of line, so that the loop over one-hot entries keeps its state in registers.
[[gnu::noinline]] const char* scan_value(const char* text, const char* last, float& value) {
  text = scan_real(text, last, value);
  const bool is_complete = text != nullptr && (text == last || is_delimiter(*text));
  return is_complete && std::isfinite(value) ? text : nullptr;
}

// Parses an entry that scan_entry() does not accept. Errors have no file name or line number.
SparseEntry parse_entry_generic(std::string_view token, bool has_fields) {
  if (std::ranges::count(token, ':') != (has_fields ? 2 : 1)) {
    fail("{} is not {}, the form of the file's first entry{}", quote_excerpt(token),
         has_fields ? "field:id:value" : "id:value",
         parse_integer(token) ? "; a value takes a decimal point, not a comma" : "");
  }
  std::string_view rest = token;
  const auto take_index = [&](const char* index_name) {
    const size_t colon = rest.find(':');
    const std::optional<int64_t> index = parse_integer(rest.substr(0, colon));
    if (!index || *index < 0 || *index > std::numeric_limits<uint32_t>::max()) {
      fail("the {} in {} is not a whole number from 0 to 4294967295", index_name,
           quote_excerpt(token));
    }
    rest.remove_prefix(colon + 1);
    return static_cast<uint32_t>(*index);
  };
  SparseEntry entry;
  if (has_fields) entry.field = take_index("field");
  entry.id = take_index("id");
  entry.value = static_cast<float>(parse_number(rest).value_or(NAN));
  if (!std::isfinite(entry.value))
    fail("the value in {} is not a finite number", quote_excerpt(token));
  return entry;
}

// The fast path: parses an entry with plain decimal indices at `text` and returns its end, or null.
// `last` must point to a line ending.
template <bool kHasFields>
inline const char* scan_entry(const char* text, const char* last, uint16_t& field, uint32_t& id,
                              float& value) {
  uint32_t index = 0;
  if (kHasFields && (text = scan_index(text, index)) == nullptr) return nullptr;
  field = static_cast<uint16_t>(std::min(index, kMaxFieldIndex));
  if ((text = scan_index(text, index)) == nullptr) return nullptr;
  id = index;
  value = 1;
  const bool is_one = text[0] == '1' && (text[1] == ' ' || text[1] == '\t' || text + 1 == last);
  return is_one ? text + 1 : scan_value(text, last, value);
}

template <bool kHasFields>
void scan_entries(std::string_view line, model::RowBatch& rows) {
  size_t count = get_entry_count(rows);
  // The shortest entry, "1:1 ", has 4 bytes. A failed scan also writes one entry.
  reserve_entries(rows, count + line.size() / 4 + 2);
  uint32_t* const ids = rows.ids.data();
  float* const values = rows.values.data();
  uint16_t* const fields = rows.fields.data();
  const char* const last = line.data() + line.size();
  for (const char* text = line.data(); text != last;) {
    if (*text == ' ') ++text;
    if (const char* end =
            scan_entry<kHasFields>(text, last, fields[count], ids[count], values[count])) {
      text = end;
      ++count;
    } else if (text != last && is_delimiter(*text)) {
      ++text;
    } else {
      std::string_view rest(text, static_cast<size_t>(last - text));
      const std::string_view token = take_token(rest);
      if (token.empty()) break;
      text = rest.data();
      if (is_query_id(token)) continue;
      const SparseEntry entry = parse_entry_generic(token, kHasFields);
      fields[count] = static_cast<uint16_t>(std::min(entry.field, kMaxFieldIndex));
      ids[count] = entry.id;
      values[count++] = entry.value;
    }
  }
  rows.ends.push_back(count);
}

}  // namespace

std::string_view take_token(std::string_view& line) {
  while (!line.empty() && is_delimiter(line.front())) line.remove_prefix(1);
  size_t size = 0;
  while (size < line.size() && !is_delimiter(line[size]) && line[size] != '#') ++size;
  const std::string_view token = line.substr(0, size);
  line.remove_prefix(size);
  return token;
}

bool is_entry(std::string_view token) {
  const size_t colon = token.find(':');
  return colon != std::string_view::npos && token.find("::") == std::string_view::npos &&
         parse_number(token.substr(0, colon));
}

SparseFormat detect_sparse_format(LineReader& lines) {
  SparseFormat detected;
  size_t scanned_size = 0;
  for (size_t count = 1; count <= kMaxDetectionLineCount; count += count < 16 ? 1 : count) {
    std::string_view text = lines.peek(count).substr(scanned_size);
    if (text.empty()) break;
    scanned_size += text.size();
    while (!text.empty()) {
      std::string_view line = pop_line(text);
      std::string_view token = take_token(line);
      if (token.empty()) continue;
      const bool has_label = !is_entry(token);
      if (!detected.has_labels) detected.has_labels = has_label;
      const bool numeric_label = parse_float(token).has_value();
      if (has_label) token = take_token(line);
      if (is_query_id(token)) token = take_token(line);
      if (token.empty() && numeric_label) continue;  // a row without entries
      detected.is_sparse = is_entry(token);
      detected.has_fields = std::ranges::count(token, ':') > 1;
      return detected;
    }
  }
  return detected;
}

void reject_title_above_entries(LineReader& lines) {
  std::string_view text = lines.peek(8);
  std::optional<uint64_t> title;
  for (uint64_t line_number = lines.line_number() + 1; !text.empty(); ++line_number) {
    std::string_view line = pop_line(text);
    const bool has_cells = line.find_first_of(",;\t") != std::string_view::npos;
    const std::string_view first = take_token(line);
    if (first.empty()) continue;
    if (title && !has_cells && parse_label(first) && is_entry(take_token(line)) &&
        is_entry(take_token(line))) {
      fail_at_line(lines.name(), *title,
                   std::format("this is not a row of entries, as line {} is; start it with # to "
                               "skip it",
                               line_number));
    }
    if (!title) title = line_number;
  }
}

void parse_entries(std::string_view line, bool has_fields, model::RowBatch& rows) {
  (has_fields ? scan_entries<true> : scan_entries<false>)(line, rows);
}

}  // namespace edgefm::io
