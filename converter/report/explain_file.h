#pragma once

#include <cstddef>

#include "features/row_reader.h"

namespace edgefm::report {

struct ExplainOptions {
  size_t pair_count = 5;
  bool json = false;  // an object on each line
};

// Writes an explanation of each row to standard output.
void explain_rows(features::RowReader& reader, const ExplainOptions& options);

}  // namespace edgefm::report
