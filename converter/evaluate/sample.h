#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/row_batch.h"

namespace edgefm::evaluate {

struct RankingQueries;

// The rows on which quantization error is measured.
struct Sample {
  model::RowBatch rows;          // their labels, if any, give the change in AUC or RMSE
  std::vector<double> expected;  // the trainer's prediction for each row, or empty
  std::string name = "rows";     // for messages
  std::vector<uint64_t> lines;   // each row's line number in its file, or empty
  std::shared_ptr<const RankingQueries> queries;  // if set, they give the change in NDCG and recall
  bool has_file_lines = true;                     // if false, `lines` are 1-based indices instead

  // Removes about half of the rows, and returns them. The others keep their row numbers.
  model::RowBatch split_off_rows();

  // The row's line number, or its 1-based index if the rows are not from a file.
  uint64_t get_row_number(size_t row) const { return lines.empty() ? row + 1 : lines[row]; }
  // "rows.txt: line 7", or "rows: row 7".
  std::string format_location(size_t row) const {
    return name + (lines.empty() || !has_file_lines ? ": row " : ": line ") +
           std::to_string(get_row_number(row));
  }
};

}  // namespace edgefm::evaluate
