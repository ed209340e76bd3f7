#include "evaluate/sample.h"

#include <random>
#include <utility>

namespace edgefm::evaluate {

model::RowBatch Sample::split_off_rows() {
  // At random, since sorted or periodic rows would bias a fixed pattern.
  std::mt19937 random;
  model::RowBatch removed;
  Sample kept{{}, {}, name, {}, queries};
  for (size_t row = 0; row < rows.size(); ++row) {
    if (random() % 2 == 0) {
      removed.add_row(rows[row]);
      continue;
    }
    kept.rows.add_row(rows[row]);
    kept.lines.push_back(get_row_number(row));
    if (!rows.labels.empty()) kept.rows.labels.push_back(rows.labels[row]);
    if (!expected.empty()) kept.expected.push_back(expected[row]);
  }
  kept.has_file_lines = has_file_lines && !lines.empty();
  *this = std::move(kept);
  return removed;
}

}  // namespace edgefm::evaluate
