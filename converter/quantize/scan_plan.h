// Orders a catalogue so that a scan finds the best items early, and can skip most of the others.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "format.h"
#include "model/float_model.h"
#include "quantize/item_summary.h"

namespace edgefm::quantize {

// As schemas/catalogue.fbs describes them.
struct ScanPlan {
  std::vector<uint32_t> indices;  // by position
  std::vector<float> direction;
  format::BoundParameters parameters;
};

// Returns nullopt if the catalogue cannot have score bounds, or if they would skip few items.
std::optional<ScanPlan> plan_scan(const model::FloatModel& model, ItemSummarizer& summarizer);

}  // namespace edgefm::quantize
