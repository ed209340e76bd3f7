// Reads a rows file of any format and encodes it for one model.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/row_chunk.h"
#include "inference/loaded_model.h"
#include "io/line_reader.h"
#include "io/rating_columns.h"
#include "io/text_format.h"

namespace edgefm::features {

struct RowOptions {
  Labels labels = Labels::kIgnored;
  // The column of labels or keys. If empty: the name stored at training, or else "label"; for
  // keys, the column that find_item_id_column selects.
  std::string label_column{};
  // A table's cells are ids and scaled numbers already, so vocabularies and scaling do not apply.
  bool encoded = false;
  // A table may hold just some of the fields, as ranking's contexts and items do.
  bool allows_field_subset = false;
  // The cell separator of a table; detected if empty.
  std::string separator{};
  io::TextFormat text_format{};
  // RFGF's user and item columns; for any model, the user's column with Labels::kUserKeys.
  io::RatingColumnNames rating_columns{};
  // Whether a table's rows of empty cells are data. If unset, an ambiguous one is an error.
  std::optional<bool> keeps_empty_rows{};
  // Fills RowChunk::texts, which is slower.
  bool records_texts = false;
};

// Recognizes libsvm rows, libffm rows, dense tables (for global ids) and tables with a column for
// each field (for per-field ids), and streams them in constant memory.
class RowReader {
 public:
  // Turns a block into rows, replacing the chunk's contents. One for each thread.
  using Parser = std::function<void(const io::TextBlock& block, RowChunk& chunk)>;

  // The model must outlive the reader. "-" is standard input.
  RowReader(const inference::LoadedModel& model, const std::string& path,
            const RowOptions& options = {});
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader();

  const inference::LoadedModel& model() const { return *model_; }
  // For the file's name, size and position.
  const io::LineReader& lines() const;
  bool has_labels() const { return has_labels_; }
  // Ascending: the fields that a table with a header supplies. Empty for other files.
  const std::vector<uint32_t>& fields() const { return fields_; }

  // Replaces the chunk's contents with the next rows, of which there is at least one.
  bool next(RowChunk& chunk);
  // Accumulated over all chunks that next() has returned.
  const UnknownCounts& unknown() const { return unknown_; }

  // The read and parse stages of next(), for several threads.
  bool next_block(io::TextBlock& block);
  Parser make_parser() const { return parser_; }

  // Scores a chunk. If the runtime rejects a row, fails at that row's line.
  std::vector<float> score(inference::BatchScorer& scorer, const RowChunk& chunk,
                           inference::Output output) const;

 private:
  struct Source;

  const inference::LoadedModel* model_;
  std::unique_ptr<Source> source_;
  Parser parser_;
  bool has_labels_ = false;
  std::vector<uint32_t> fields_;
  UnknownCounts unknown_;
  io::TextBlock block_;
};

}  // namespace edgefm::features
