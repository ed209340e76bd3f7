#include "trainers/fm/interaction_log.h"

namespace edgefm::fm {

InteractionLog remove_interactions(const InteractionLog& log, const std::vector<bool>& is_removed) {
  InteractionLog kept;
  kept.items.reserve(log.items.size());
  for (uint32_t user = 0; user < log.get_user_count(); ++user, kept.end_user()) {
    for (size_t index = log.user_starts[user]; index < log.user_starts[user + 1]; ++index) {
      if (is_removed[index]) continue;
      kept.items.push_back(log.items[index]);
      if (!log.weights.empty()) kept.weights.push_back(log.weights[index]);
      if (!log.contexts.empty()) kept.contexts.add_row(log.contexts[index]);
    }
  }
  return kept;
}

InteractionLog merge_repeated_items(const InteractionLog& log, uint32_t item_count) {
  InteractionLog merged;
  std::vector<size_t> ends(item_count);  // by item: one past its latest index in `merged`
  for (uint32_t user = 0; user < log.get_user_count(); ++user, merged.end_user()) {
    for (size_t index = log.user_starts[user]; index < log.user_starts[user + 1]; ++index) {
      size_t& end = ends[log.items[index]];
      if (end <= merged.user_starts.back()) {
        merged.items.push_back(log.items[index]);
        merged.weights.push_back(0);
        end = merged.items.size();
      }
      merged.weights[end - 1] += log.get_weight(index);
    }
  }
  return merged;
}

size_t count_repeated_items(const InteractionLog& log, uint32_t item_count) {
  std::vector<uint32_t> last_users(item_count, UINT32_MAX);
  size_t count = 0;
  for (uint32_t user = 0; user < log.get_user_count(); ++user) {
    for (const uint32_t item : log.get_user_items(user)) {
      count += last_users[item] == user ? 1 : 0;
      last_users[item] = user;
    }
  }
  return count;
}

}  // namespace edgefm::fm
