// The examples of implicit training: a history and a context, and the items to predict from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "trainers/fm/interaction_set.h"

namespace edgefm::fm {

struct Query {
  uint32_t history;  // index into QueryBatch::histories
  edgefm_row context;
  size_t first_target;
  size_t target_count;
};

// Refers to `set` and `log`, which must outlive it.
class QueryBatch {
 public:
  QueryBatch(const InteractionSet& set, const InteractionLog& log);

  void clear();
  // Appends the history that the interactions of `user` before index `end` make.
  void add_history(uint32_t user, size_t end);
  // Predicts the interaction `index` of `user` from their earlier ones.
  void add_next_item_query(uint32_t user, size_t index);
  // Predicts the interactions of `user` whose index `is_target` from their other ones.
  // Without context columns, they share one query.
  void add_held_out_queries(uint32_t user, const std::function<bool(size_t)>& is_target);

  std::span<const uint32_t> get_targets(const Query& query) const {
    return std::span(targets).subspan(query.first_target, query.target_count);
  }

  model::RowBatch histories;  // ids are features, and values are those of the runtime's encoder
  // By history: the user's items that are no negative examples. They may include the targets.
  std::vector<std::span<const uint32_t>> seen_items;
  std::vector<Query> queries;  // ascending by history
  std::vector<uint32_t> targets;
  std::vector<float> target_weights;

 private:
  void append_initial_history(const InitialHistory& history);
  void append_history(uint32_t user, std::span<const uint32_t> items,
                      std::span<const uint32_t> seen);
  void add_target(size_t index, bool starts_query);

  const InteractionSet* set_;
  const InteractionLog* log_;
  std::vector<bool> is_listed_;  // by item; all false between calls
  std::vector<uint32_t> input_items_;
  std::vector<uint32_t> distinct_items_;
};

}  // namespace edgefm::fm
