// libsvm rows, "label id:value ...", and libffm rows, "label field:id:value ...".
#pragma once

#include <string>

#include "features/row_chunk.h"
#include "io/line_reader.h"

namespace edgefm::features {

// Whether the file holds libsvm or libffm rows, and not a table. It consumes nothing. A single
// number on each line is ambiguous, and returns `if_no_entries`.
bool holds_sparse_rows(io::LineReader& lines, bool if_no_entries = true);

// Streams the rows without a model. The first row fixes whether there are labels, and the first
// entry whether there are fields; without them every entry is in field 0. A field past 65,535
// reads as 65,535, which no model has.
class SparseReader {
 public:
  explicit SparseReader(io::LineReader lines, Labels labels = Labels::kOptional);

  const io::LineReader& lines() const { return lines_; }
  bool has_fields() const { return has_fields_; }
  bool has_labels() const { return has_labels_; }

  // Replaces the chunk's contents with the next rows, of which there is at least one.
  bool next(RowChunk& chunk);
  model::RowBatch read_all();

  // The read and parse stages of next(). Any number of threads may parse at once.
  bool next_block(io::TextBlock& block) { return lines_.next_block(block); }
  void parse(const io::TextBlock& block, RowChunk& chunk) const;

 private:
  io::LineReader lines_;
  Labels labels_;
  bool has_fields_ = false;
  bool has_labels_ = false;
  io::TextBlock block_;
};

}  // namespace edgefm::features
