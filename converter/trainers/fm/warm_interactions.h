// The parts of an InteractionSet that a warm start takes from the initial model.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/id_columns.h"
#include "trainers/fm/interaction_set.h"

namespace edgefm::fm {

// An item's index is its id in the history field. The item field also has the unknown id, which
// precedes the items that warm starts have appended.
inline uint32_t get_item_id(const model::Field& items, uint32_t item) {
  return item < items.unknown_id ? item : item + 1;
}

std::span<const model::Field> get_context_fields(const model::FloatModel& initial);
std::span<const model::Field> get_item_feature_fields(const model::FloatModel& initial);

// Adds the fields of model/history.h, with the new items of `item_columns` appended. Returns each
// column's item indices by row.
std::vector<std::vector<uint32_t>> add_initial_id_fields(
    const std::vector<features::IdColumn>& item_columns, const TrainOptions& options,
    InteractionSet& set);

// If the initial model has users, appends the new ones and sets `set.initial_histories`. `users`
// has each row's user in the log.
void add_initial_histories(const features::IdColumn& user_column, std::span<const uint32_t> users,
                           const model::FloatModel& initial, InteractionSet& set);

// The items' features in the initial model's catalogue.
class InitialItemFeatures {
 public:
  // `set` has all its fields.
  InitialItemFeatures(const model::FloatModel& initial, const TrainingSet& set);

  // Appends the item's entries, if it has any, to the open row of `rows`.
  void append_entries(uint32_t item, model::RowBatch& rows) const;

 private:
  model::RowBatch rows_;
  std::vector<uint32_t> rows_by_item_;    // kNone for an item that the catalogue lacks
  std::vector<uint32_t> first_features_;  // by field
};

}  // namespace edgefm::fm
