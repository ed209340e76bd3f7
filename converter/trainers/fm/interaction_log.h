// Interactions, grouped by user.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/row_batch.h"

namespace edgefm::fm {

// Each array is by interaction. A user's interactions are consecutive and, if timed, oldest first.
struct InteractionLog {
  std::vector<size_t> user_starts{0};  // one more than there are users
  std::vector<uint32_t> items;
  std::vector<float> weights;  // empty if all are 1
  model::RowBatch contexts;    // ids are features; empty without context columns

  uint32_t get_user_count() const { return static_cast<uint32_t>(user_starts.size() - 1); }
  std::span<const uint32_t> get_user_items(uint32_t user) const {
    return std::span(items).subspan(user_starts[user], user_starts[user + 1] - user_starts[user]);
  }
  float get_weight(size_t index) const { return weights.empty() ? 1 : weights[index]; }
  edgefm_row get_context(size_t index) const {
    return contexts.empty() ? edgefm_row{} : contexts[index];
  }
  void end_user() { user_starts.push_back(items.size()); }
};

// A copy without the interactions whose `is_removed` is set. Users keep their indices.
InteractionLog remove_interactions(const InteractionLog& log, const std::vector<bool>& is_removed);

// For a log without contexts: sums the weights of each user's interactions with one item.
InteractionLog merge_repeated_items(const InteractionLog& log, uint32_t item_count);

// The number of interactions whose user has an earlier one with the same item.
size_t count_repeated_items(const InteractionLog& log, uint32_t item_count);

}  // namespace edgefm::fm
