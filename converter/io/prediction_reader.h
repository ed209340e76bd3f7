// A trainer's predictions, in the order of its rows.
#pragma once

#include <optional>
#include <string>

#include "io/table_reader.h"

namespace edgefm::io {

// Reads a number on each line, or a table's only column, or its column with a name like
// "prediction" or "score".
class PredictionReader {
 public:
  explicit PredictionReader(const std::string& path);

  const std::string& name() const { return table_.layout().file; }
  uint64_t line_number() const { return line_number_; }

  // Returns nullopt at the end of the file. A prediction may be NaN, which the trainers print for a
  // row of zeros.
  std::optional<double> next();

 private:
  TableReader table_;
  size_t column_ = 0;
  uint64_t line_number_ = 0;
};

}  // namespace edgefm::io
