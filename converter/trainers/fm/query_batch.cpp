#include "trainers/fm/query_batch.h"

#include <cmath>
#include <ranges>

namespace edgefm::fm {

QueryBatch::QueryBatch(const InteractionSet& set, const InteractionLog& log)
    : set_(&set), log_(&log), is_listed_(set.get_item_count()) {}

void QueryBatch::clear() {
  histories.clear();
  seen_items.clear();
  queries.clear();
  targets.clear();
  target_weights.clear();
}

// As in edgefm_history, an item is listed once, at its latest position.
void QueryBatch::append_history(uint32_t user, std::span<const uint32_t> items,
                                std::span<const uint32_t> seen) {
  const model::Encoder& encoder = set_->get_history_encoder();
  // Bounds the scan for a user who repeats a few items many times.
  const size_t scan_limit = size_t{16} * encoder.max_length;
  distinct_items_.clear();
  for (const uint32_t item : items.last(std::min(items.size(), scan_limit)) | std::views::reverse) {
    if (is_listed_[item]) continue;
    is_listed_[item] = true;
    distinct_items_.push_back(item);
    if (distinct_items_.size() == encoder.max_length) break;
  }
  const size_t size = histories.ids.size() + distinct_items_.size();
  for (const uint32_t item : distinct_items_ | std::views::reverse) {
    is_listed_[item] = false;
    histories.ids.push_back(set_->get_history_feature(item));
  }
  histories.fields.resize(size, model::kHistoryField);
  histories.values.resize(size);
  histories.end_row();
  model::weight_last_history(encoder, histories);
  if (!set_->initial_histories.empty()) append_initial_history(set_->initial_histories[user]);
  seen_items.push_back(set_->has_repeats ? std::span<const uint32_t>() : seen);
}

// Weights the last history as if the initial one's items preceded its own.
void QueryBatch::append_initial_history(const InitialHistory& history) {
  if (!history.feature) return;
  const model::Encoder& encoder = set_->get_history_encoder();
  // Proportional to the squared norm of the unscaled weights of `length` items.
  const auto compute_squared_norm = [&](size_t length) {
    const double decay = encoder.history.value().decay;
    const auto used_length = static_cast<double>(std::min<size_t>(length, encoder.max_length));
    return decay < 1 ? 1 - std::pow(decay, 2 * used_length) : used_length;
  };
  const size_t length = distinct_items_.size();
  const double share = compute_squared_norm(length) / compute_squared_norm(length + history.length);
  for (float& value : std::span(histories.values).last(length)) {
    value *= static_cast<float>(std::sqrt(share));
  }
  histories.add_entry(model::kHistoryField, *history.feature,
                      static_cast<float>(std::sqrt(1 - share)));
  ++histories.ends.back();
}

void QueryBatch::add_target(size_t index, bool starts_query) {
  if (starts_query) {
    queries.push_back(
        {static_cast<uint32_t>(histories.size()), log_->get_context(index), targets.size(), 0});
  }
  ++queries.back().target_count;
  targets.push_back(log_->items[index]);
  target_weights.push_back(log_->get_weight(index));
}

void QueryBatch::add_history(uint32_t user, size_t end) {
  const auto earlier = log_->get_user_items(user).first(end - log_->user_starts[user]);
  append_history(user, earlier, earlier);
}

void QueryBatch::add_next_item_query(uint32_t user, size_t index) {
  add_target(index, true);
  add_history(user, index);
}

void QueryBatch::add_held_out_queries(uint32_t user, const std::function<bool(size_t)>& is_target) {
  const size_t query_count = queries.size();
  input_items_.clear();
  for (size_t index = log_->user_starts[user]; index < log_->user_starts[user + 1]; ++index) {
    if (is_target(index)) {
      add_target(index, queries.size() == query_count || !log_->contexts.empty());
    } else {
      input_items_.push_back(log_->items[index]);
    }
  }
  if (queries.size() != query_count) append_history(user, input_items_, log_->get_user_items(user));
}

}  // namespace edgefm::fm
