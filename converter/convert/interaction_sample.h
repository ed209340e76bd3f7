#pragma once

#include <cstddef>
#include <optional>

#include "convert/sample_files.h"
#include "model/catalogue.h"

namespace edgefm::convert {

// Reads `rows_path` as held-out interactions with `items`, and `excluded_pairs_path`. The sample
// has their ranking queries, and rows that join each query's context to its items.
SampleFiles read_interaction_sample(const inference::LoadedModel& encoder_model,
                                    const std::optional<model::Catalogue>& items,
                                    const ConvertOptions& options, size_t max_row_count);

}  // namespace edgefm::convert
