// Ranks items for each context in a file, and writes the top items as CSV.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/row_reader.h"
#include "inference/loaded_model.h"

namespace edgefm::evaluate {

struct RankRequest {
  std::string model;
  std::string contexts;
  // A file or a field, as read_items takes it. If empty: the catalogue, or else RFGF's items.
  std::string items;
  std::string id_column;
  std::vector<std::string> excluded;  // item ids, for all contexts
  std::string excluded_pairs;         // a file of users and items, or empty
  features::RowOptions options;
  uint32_t top = 10;
  inference::Output output = inference::Output::kPrediction;
  unsigned threads = 0;
};

// Fails if a field other than a list is in neither `context_fields` nor `item_fields`, which are
// ascending: a misspelled column name must not be mistaken for an omitted field. Returns a note for
// each such list.
std::string check_context_fields(const inference::LoadedModel& model,
                                 std::span<const uint32_t> context_fields,
                                 std::span<const uint16_t> item_fields, std::string_view source);

// Streams the CSV to `write`, and returns lines of notes for the user.
std::string rank_rows(const RankRequest& request,
                      const std::function<void(std::string_view)>& write);

}  // namespace edgefm::evaluate
