#include "trainers/fm/warm_interactions.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.h"
#include "features/trained_encoders.h"
#include "format.h"

namespace edgefm::fm {
namespace {

constexpr size_t kFirstContextField = model::kHistoryField + 1;

// The catalogue has entries in each field of item features, and those fields come last.
size_t find_first_item_feature_field(const model::FloatModel& initial) {
  if (!initial.catalogue) {
    fail("--init-model has no catalogue; a warm start needs the file that training wrote");
  }
  size_t first = initial.fields.size();
  for (const size_t field : initial.catalogue->rows.fields) {
    if (field >= kFirstContextField) first = std::min(first, field);
  }
  return first;
}

template <typename Value>
void copy_new_items(const std::vector<std::pair<Value, uint32_t>>& history_vocabulary,
                    uint32_t initial_item_count, const model::Field& items,
                    std::vector<std::pair<Value, uint32_t>>& item_vocabulary) {
  for (const auto& [value, item] : history_vocabulary) {
    if (item >= initial_item_count) item_vocabulary.emplace_back(value, get_item_id(items, item));
  }
}

}  // namespace

std::span<const model::Field> get_context_fields(const model::FloatModel& initial) {
  return std::span(initial.fields)
      .first(find_first_item_feature_field(initial))
      .subspan(kFirstContextField);
}

std::span<const model::Field> get_item_feature_fields(const model::FloatModel& initial) {
  return std::span(initial.fields).subspan(find_first_item_feature_field(initial));
}

std::vector<std::vector<uint32_t>> add_initial_id_fields(
    const std::vector<features::IdColumn>& item_columns, const TrainOptions& options,
    InteractionSet& set) {
  std::vector<model::Field>& fields = set.features.outline.fields;
  fields.assign_range(std::span(options.initial_model->fields).first(kFirstContextField));
  model::Field& history = fields[model::kHistoryField];
  if (set.is_timed != (history.encoder.history.value().decay < 1)) {
    fail("--init-model was trained {} --time-column, so this run must be too",
         set.is_timed ? "without" : "with");
  }
  const uint32_t initial_item_count = history.size;
  std::vector<std::vector<uint32_t>> item_indices = features::append_ids(history, item_columns);
  model::Field& items = fields[model::kItemField];
  items.size = history.size + 1;
  copy_new_items(history.encoder.integers, initial_item_count, items, items.encoder.integers);
  copy_new_items(history.encoder.strings, initial_item_count, items, items.encoder.strings);
  options.log(std::format("{} new items", history.size - initial_item_count));
  return item_indices;
}

void add_initial_histories(const features::IdColumn& user_column, std::span<const uint32_t> users,
                           const model::FloatModel& initial, InteractionSet& set) {
  TrainingSet& features = set.features;
  model::Field& field = features.outline.fields[model::kUserField];
  if (field.encoder.integers.empty() && field.encoder.strings.empty()) return;
  const std::vector<uint32_t> ids = std::move(features::append_ids(field, {user_column})[0]);
  set.initial_histories.resize(set.log.get_user_count());
  for (const auto [user, id] : std::views::zip(users, ids))
    set.initial_histories[user].user_id = id;
  for (InitialHistory& history : set.initial_histories) {
    if (history.user_id >= initial.fields[model::kUserField].size) continue;
    history.feature = features.examples.feature_count++;
    history.length = static_cast<uint32_t>(std::lround(
        std::max(features::find_training_count(initial, model::kUserField, history.user_id)
                     .value_or(features::kAssumedTrainingCount),
                 1.0F)));
    features.origins.push_back({model::kUserField, history.user_id});
  }
}

InitialItemFeatures::InitialItemFeatures(const model::FloatModel& initial, const TrainingSet& set)
    : rows_(initial.catalogue.value().rows),
      rows_by_item_(set.outline.fields[model::kHistoryField].size, format::kNone),
      first_features_(set.outline.fields.size()) {
  features::apply_mean_pooling(rows_);
  for (const auto [feature, origin] : std::views::enumerate(set.origins)) {
    if (origin.id == 0) first_features_[origin.field] = static_cast<uint32_t>(feature);
  }
  const uint32_t unknown_id = initial.fields[model::kItemField].unknown_id.value();
  for (uint32_t index = 0; index < rows_.size(); ++index) {
    const edgefm_row row = rows_[index];
    if (row.count == 0 || row.fields[0] != model::kItemField || row.ids[0] == unknown_id) continue;
    rows_by_item_.at(row.ids[0] - (row.ids[0] > unknown_id ? 1 : 0)) = index;
  }
}

void InitialItemFeatures::append_entries(uint32_t item, model::RowBatch& rows) const {
  if (rows_by_item_[item] == format::kNone) return;
  const edgefm_row row = rows_[rows_by_item_[item]];
  for (uint32_t entry = 1; entry < row.count; ++entry) {
    const uint16_t field = row.fields[entry];
    rows.add_entry(field, first_features_[field] + row.ids[entry], row.values[entry]);
  }
}

}  // namespace edgefm::fm
