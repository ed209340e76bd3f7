// The size of each part of an .efm file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inference/loaded_model.h"

namespace edgefm::report {

struct StoredPart {
  std::string name;
  std::string precision;  // empty for what is not weights
  uint64_t rows = 0;      // as stored, after any compaction
  uint64_t bytes = 0;
};

// Each table and hidden layer once, any catalogue, then all the rest. The bytes add up to the
// file's size.
std::vector<StoredPart> list_stored_parts(const inference::LoadedModel& model);

}  // namespace edgefm::report
