#pragma once

#include <string>

#include "inference/loaded_model.h"

namespace edgefm::inference {

// Formats a row as "user=alice age=0.25", or with global ids as "3:1 17:0.5". A long row is
// truncated.
std::string format_row(const LoadedModel& model, const edgefm_row& row);

}  // namespace edgefm::inference
