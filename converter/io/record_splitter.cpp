#include "io/record_splitter.h"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "io/line_reader.h"
#include "io/numbers.h"

namespace edgefm::io {
namespace {

constexpr std::string_view kEscapedQuote = "\\\"";
// Represents an escaped quotation mark while libcsv parses. LineReader rejects this byte.
constexpr char kQuotePlaceholder = '\0';

// Replaces \" by the placeholder, and \\ by one backslash.
void mask_backslash_escapes(std::string& line) {
  size_t size = 0;
  for (size_t index = 0; index < line.size(); ++index) {
    const bool is_escape =
        line[index] == '\\' && (line[index + 1] == '"' || line[index + 1] == '\\');
    if (is_escape) ++index;
    line[size++] = is_escape && line[index] == '"' ? kQuotePlaceholder : line[index];
  }
  line.resize(size);
}

}  // namespace

RecordSplitter::RecordSplitter(Dialect dialect) : dialect_(std::move(dialect)) {}

bool RecordSplitter::may_delimit_multiline_record(std::string_view line) {
  return std::ranges::count(line, '"') % 2 != 0 || line.contains(kEscapedQuote);
}

void RecordSplitter::split_unquoted(std::string_view line,
                                    std::vector<std::string_view>& cells) const {
  const std::string_view separator = dialect_.separator;
  cells.clear();
  if (separator == " ") {
    for (line = trim_whitespace(line); !line.empty();
         line = trim_whitespace(line.substr(cells.back().size()))) {
      cells.push_back(line.substr(0, line.find_first_of(" \t")));
    }
  } else if (separator.size() == 1) {
    // The common case, in one pass over the line.
    const char delimiter = separator[0];
    const char* cell_begin = line.data();
    for (const char& byte : line) {
      if (byte != delimiter) continue;
      cells.emplace_back(cell_begin, &byte);
      cell_begin = &byte + 1;
    }
    cells.emplace_back(cell_begin, line.data() + line.size());
  } else {
    for (const auto cell : std::views::split(line, separator)) cells.emplace_back(cell);
  }
  if (cells.empty()) cells.emplace_back();
}

// Consumes `lines` only if the record is valid.
Record RecordSplitter::parse_quoted(std::string_view& lines, bool has_backslash_escapes,
                                    std::vector<std::string_view>& cells, bool keeps_spaces) {
  struct Context {
    RecordSplitter* splitter;
    bool splits_at_blanks;
    bool is_complete = false;
  } context{this, dialect_.separator == " "};
  const auto append_cell = [](void* bytes, size_t size, void* data) {
    const Context& state = *static_cast<Context*>(data);
    // An unquoted empty cell is null.
    if (bytes == nullptr && state.splits_at_blanks) return;
    std::string& cell_bytes = state.splitter->cell_bytes_;
    if (size != 0) cell_bytes.append(static_cast<const char*>(bytes), size);
    state.splitter->cell_ends_.push_back(cell_bytes.size());
  };
  const auto end_record = [](int, void* data) { static_cast<Context*>(data)->is_complete = true; };

  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(dialect_.separator[0]));
  csv_set_term_func(&parser, [](unsigned char byte) { return byte == '\n' ? 1 : 0; });
  if (keeps_spaces) csv_set_space_func(&parser, [](unsigned char) { return 0; });
  cell_bytes_.clear();
  cell_ends_.clear();

  std::string_view rest = lines;
  Record record{.first_line{}, .line_count = 0};
  for (size_t parsed_size = 0; !context.is_complete; ++record.line_count) {
    if (rest.empty()) return {record.first_line, 1, Record::Status::kUnterminated};
    const std::string_view line = pop_line(rest);
    if (record.line_count == 0) record.first_line = line;
    line_buffer_.assign(line).push_back('\n');
    if (has_backslash_escapes) mask_backslash_escapes(line_buffer_);
    if (context.splits_at_blanks) std::ranges::replace(line_buffer_, '\t', ' ');
    parsed_size += line_buffer_.size();
    csv_set_blk_size(&parser, parsed_size + 1);  // libcsv's buffer grows by this many bytes
    if (csv_parse(&parser, line_buffer_.data(), line_buffer_.size(), append_cell, end_record,
                  &context) != line_buffer_.size()) {
      // Spaces beside a quoted cell are padding.
      if (keeps_spaces) return parse_quoted(lines, has_backslash_escapes, cells, false);
      return {record.first_line, 1, Record::Status::kMalformed};
    }
  }

  if (has_backslash_escapes) std::ranges::replace(cell_bytes_, kQuotePlaceholder, '"');
  cells.clear();
  for (size_t begin = 0; const size_t end : cell_ends_) {
    cells.emplace_back(cell_bytes_.data() + begin, end - begin);
    begin = end;
  }
  lines = rest;
  return record;
}

Record RecordSplitter::split_record(std::string_view& lines, std::vector<std::string_view>& cells) {
  using Status = Record::Status;
  std::string_view rest = lines;
  const std::string_view line = pop_line(rest);
  Status status = Status::kValid;
  if (dialect_.quoting && dialect_.separator.size() == 1 && line.contains('"')) {
    // RFC 4180 gives a backslash no meaning, so a line that is valid there has no escapes.
    if (line.contains(kEscapedQuote)) {
      std::string_view first_line = lines.substr(0, lines.size() - rest.size());
      if (parse_quoted(first_line, false, cells).status == Status::kValid) {
        lines = rest;
        return {line};
      }
      const Record record = parse_quoted(lines, true, cells);
      if (record.status == Status::kValid) return record;
      status = record.status;
    }
    const Record record = parse_quoted(lines, false, cells);
    if (record.status == Status::kValid) return record;
    if (status != Status::kUnterminated) status = record.status;
  }
  lines = rest;
  split_unquoted(line, cells);
  // Quotation marks are text where no cell starts with one, as in 12" vinyl, and in a TSV line.
  const auto starts_with_quote = [](std::string_view cell) {
    return trim_whitespace(cell).starts_with('"');
  };
  if (status == Status::kMalformed &&
      (dialect_.separator == "\t" || std::ranges::none_of(cells, starts_with_quote))) {
    status = Status::kValid;
  }
  return {line, 1, status};
}

// With or without backslash escapes, a line with an odd number of quotation marks ends the record
// or makes it malformed.
bool RecordEndFilter::may_end_record(std::string_view line) {
  const auto ends_first = [](std::string_view text, bool& has_ended) {
    return std::ranges::count(text, '"') % 2 != 0 && !std::exchange(has_ended, true);
  };
  if (!line.contains('"')) return false;
  std::string masked_line(line);
  mask_backslash_escapes(masked_line);
  const bool ends_with_escapes = ends_first(masked_line, has_ended_with_escapes_);
  return ends_first(line, has_ended_without_escapes_) || ends_with_escapes;
}

std::string format_csv_cell(std::string_view name) {
  if (parse_number(name)) return std::string(name);
  // A spreadsheet that expects another separator starts a cell after each one, even inside quotes.
  std::string text;
  bool may_start_cell = true;
  for (const char c : name) {
    if (may_start_cell && (c == '=' || c == '+' || c == '-' || c == '@')) text += '\'';
    text += c;
    may_start_cell = c == ';' || c == '\t' || c == '\n' || c == '\r' ||
                     (may_start_cell && (c == ' ' || c == '"'));
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos && trim_whitespace(text) == text)
    return text;
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

}  // namespace edgefm::io
