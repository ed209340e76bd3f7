// The input and output files of `edgefm new-user`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inference/new_user.h"

namespace edgefm::features {

// Adds ratings from rows of item and rating, with an optional leading user column and header. If an
// item is rated twice, the last rating is used. Returns the items unknown to the model.
std::vector<std::string> add_ratings_from_file(inference::NewUser& user, const std::string& path);

void restore_from_file(inference::NewUser& user, const std::string& path);

// These return CSV with the header "item,score".

// In the order of `items`.
std::string format_predictions(const inference::NewUser& user,
                               const std::vector<std::string>& items);

struct NewUserRankOptions {
  uint32_t top = UINT32_MAX;
  std::vector<std::string> excluded;  // item ids
  bool include_rated = false;
};

// Ranks the default items of `edgefm rank`. Appends warnings to `notes`.
std::string format_ranking(const inference::NewUser& user, const NewUserRankOptions& options,
                           std::string& notes);

}  // namespace edgefm::features
