// The data of implicit training: who chose what, in which context, and the items' features.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/line_reader.h"
#include "model/history.h"
#include "trainers/fm/interaction_log.h"
#include "trainers/fm/training_set.h"

namespace edgefm::fm {

// In a warm start, a user's row in the initial model. It stands for their earlier interactions.
struct InitialHistory {
  uint32_t user_id;                 // in the model's user field
  std::optional<uint32_t> feature;  // not for a new user
  uint32_t length;                  // of those interactions
};

// The fields are those of model/history.h, then the context's, then the item features'. Features
// are numbered likewise: item i is feature i, the unknown item follows the last, and then come the
// items as history entries. Users have no features, except for their initial histories.
struct InteractionSet {
  TrainingSet features;  // has no rows, and outside a warm start its user field has one id
  model::Field user_field;
  std::vector<InitialHistory> initial_histories;  // by user; empty unless the model has users
  InteractionLog log;
  model::RowBatch item_rows;  // by item: its id's entry, and then those of its features
  uint32_t first_item_feature_field = 0;
  bool is_timed = false;
  // Users often choose an item again, so their earlier items remain candidates.
  bool has_repeats = false;

  uint32_t get_item_count() const { return static_cast<uint32_t>(item_rows.size()); }
  uint32_t get_unknown_item() const { return get_item_count(); }
  uint32_t get_history_feature(uint32_t item) const { return get_item_count() + 1 + item; }
  bool has_item_features() const {
    return first_item_feature_field < features.examples.field_count;
  }
  bool is_item_field(uint32_t field) const {
    return field == model::kItemField || field >= first_item_feature_field;
  }
  const model::Encoder& get_history_encoder() const {
    return features.outline.fields[model::kHistoryField].encoder;
  }
};

// Without a header, the first two columns are the user and the item.
io::Table read_interaction_table(io::LineReader lines, const TrainOptions& options);

// Chooses and logs the columns' roles, and learns their encoders.
InteractionSet make_interaction_set(const io::Table& table, const TrainOptions& options);

}  // namespace edgefm::fm
