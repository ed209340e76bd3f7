// Describes a model's contents and memory requirements.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "base/text_table.h"
#include "inference/loaded_model.h"

namespace edgefm::report {

// What `edgefm inspect` prints, and what it prints with --json.
std::string format_inspection_text(const inference::LoadedModel& model);
std::string format_inspection_json(const inference::LoadedModel& model);

// Also used in a conversion's reports.
nlohmann::ordered_json build_model_json(const inference::LoadedModel& model);
// Such as "FM, k = 16, 5,382 features; ...".
std::string format_model_headline(const inference::LoadedModel& model);
TextTable build_contents_table(const inference::LoadedModel& model);
TextTable build_memory_table(const inference::LoadedModel& model);

}  // namespace edgefm::report
