#include "features/sparse_reader.h"

#include <optional>
#include <utility>

#include "io/numbers.h"
#include "io/reserve_entries.h"
#include "io/sparse_parser.h"
#include "io/unicode.h"

namespace edgefm::features {
namespace {

void parse_label_or_key(std::string_view token, Labels labels, RowChunk& chunk) {
  if (io::is_entry(token)) fail("this row has no label, but the first row has one");
  if (reads_keys(labels)) {
    if (!io::is_valid_utf8(token)) fail("the id {} is not valid UTF-8", quote_excerpt(token));
    chunk.keys.emplace_back(token);
    return;
  }
  const std::optional<float> label = io::parse_label(token);
  if (!label) fail("the label {} is not a finite number", quote_excerpt(token));
  if (labels != Labels::kIgnored) chunk.rows.labels.push_back(*label);
}

}  // namespace

bool holds_sparse_rows(io::LineReader& lines, bool if_no_entries) {
  const bool is_sparse = io::detect_sparse_format(lines).is_sparse.value_or(if_no_entries);
  if (!is_sparse) io::reject_title_above_entries(lines);
  return is_sparse;
}

SparseReader::SparseReader(io::LineReader lines, Labels labels)
    : lines_(std::move(lines)), labels_(labels) {
  const io::SparseFormat detected = io::detect_sparse_format(lines_);
  const bool is_required = labels == Labels::kRequired || reads_keys(labels);
  has_fields_ = detected.has_fields;
  has_labels_ = detected.has_labels.value_or(is_required);
  if (is_required && !has_labels_) {
    fail("{}: each row must start with {}", lines_.name(),
         reads_keys(labels) ? "its id" : "a label");
  }
}

void SparseReader::parse(const io::TextBlock& block, RowChunk& chunk) const {
  chunk.clear();
  const bool numeric_labels = has_labels_ && !reads_keys(labels_);
  uint64_t line_number = block.first_line;
  try {
    for (std::string_view text = block.text; !text.empty(); ++line_number) {
      const std::string_view line = pop_line(text);
      std::string_view rest = line;
      if (numeric_labels && line.size() > 1 && line[0] >= '0' && line[0] <= '9' && line[1] == ' ') {
        if (labels_ != Labels::kIgnored)
          chunk.rows.labels.push_back(static_cast<float>(line[0] - '0'));
        rest.remove_prefix(1);
      } else if (const std::string_view first = io::take_token(rest); first.empty()) {
        continue;
      } else if (has_labels_) {
        parse_label_or_key(first, labels_, chunk);
      } else if (first.find(':') == std::string_view::npos && io::parse_label(first)) {
        fail("this row has a label, but the first row has none");
      }
      io::parse_entries(has_labels_ ? rest : line, has_fields_, chunk.rows);
      chunk.lines.push_back(line_number);
    }
  } catch (const Error& error) {
    io::fail_at_line(lines_.name(), line_number, error.what());
  }
  io::trim_entries(chunk.rows);
}

bool SparseReader::next(RowChunk& chunk) {
  while (next_block(block_)) {
    parse(block_, chunk);
    if (!chunk.rows.empty()) return true;
  }
  return false;
}

model::RowBatch SparseReader::read_all() {
  model::RowBatch all;
  for (RowChunk chunk; next(chunk);) append_rows(chunk.rows, all);
  return all;
}

}  // namespace edgefm::features
