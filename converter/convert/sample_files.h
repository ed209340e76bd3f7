#pragma once

#include <string>
#include <vector>

#include "convert/options.h"
#include "evaluate/sample.h"
#include "inference/loaded_model.h"
#include "model/rare_ids.h"

namespace edgefm::convert {

struct SampleFiles {
  evaluate::Sample sample;
  std::vector<std::string> notes;
  std::string unknown_value_notes;  // lines that may quote cell values
};

// Reads `options.rows_path` and `options.expect_path`. A file of more than `max_row_count` rows is
// subsampled uniformly and deterministically. Every row is added to `counts`, unless that is null.
SampleFiles read_sample(const inference::LoadedModel& encoder_model, const ConvertOptions& options,
                        size_t max_row_count, model::IdCounts* counts);

}  // namespace edgefm::convert
