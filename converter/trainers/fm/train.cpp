#include "trainers/fm/train.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "base/error.h"
#include "features/sparse_reader.h"
#include "format.h"
#include "trainers/fm/fit.h"
#include "trainers/fm/interaction_set.h"
#include "trainers/fm/learner.h"
#include "trainers/fm/ranking_export.h"
#include "trainers/fm/ranking_fit.h"
#include "trainers/fm/training_set.h"
#include "trainers/fm/warm_start.h"

namespace edgefm::fm {
namespace {

// Each entry is updated separately, so a long row would change its score too much. This scales all
// values so that the mean squared norm of a row is at most 10.
void shrink_long_rows(TrainingSet& set) {
  model::RowBatch& rows = set.examples.rows;
  double squares = 0;
  const size_t row_count = set.examples.get_training_row_count();
  for (const double value : std::span(rows.values).first(rows.ends[row_count - 1])) {
    squares += value * value;
  }
  const double limit = 10 * static_cast<double>(row_count);
  if (squares <= limit) return;
  const auto scale = static_cast<float>(std::sqrt(limit / squares));
  for (float& value : rows.values) value *= scale;
  for (FeatureOrigin& origin : set.origins) origin.scale *= scale;
}

uint32_t get_default_factor_count(uint32_t field_count, const TrainOptions& options) {
  const bool is_ffm = options.architecture == Architecture::kFfm;
  if (!options.implicit) return is_ffm ? 4 : 16;
  // With one more field than user, item and history, an FFM still has few vectors to train.
  return is_ffm && field_count > 4 ? 16 : 32;
}

WeightLayout plan_weights(const TrainingSet& set, const TrainOptions& options) {
  const uint32_t fields = set.examples.field_count;
  if (fields > format::kMaxFields) {
    fail("{}: a model may have at most {} fields", set.name, format::kMaxFields);
  }
  const uint32_t k = options.factors.value_or(get_default_factor_count(fields, options));
  WeightLayout layout(options.architecture, set.examples.feature_count, fields, k,
                      options.hidden.empty() ? std::vector<uint32_t>{64, 32} : options.hidden);
  const uint64_t ids = set.shares_tables ? set.outline.fields[0].get_row_count() : layout.features;
  const uint64_t bytes =
      sizeof(float) * (ids * (layout.parts() * k + 1) + layout.size - layout.mlp());
  if (bytes > format::kMaxFileSize) {
    fail("{}: {} ids in {} fields with k = {} make a model of {:.1f} GB, and the limit is 2 GB",
         set.name, ids, fields, k, static_cast<double>(bytes) / (1U << 30U));
  }
  return layout;
}

// The initial model's clamp, if it has one, widened to the training labels.
std::optional<model::Clamp> extend_clamp(const TrainingSet& set) {
  return set.outline.clamp.transform([&](const model::Clamp& clamp) {
    const auto [low, high] = std::ranges::minmax(
        std::span(set.examples.rows.labels).first(set.examples.get_training_row_count()));
    return model::Clamp{std::min(low, clamp.low), std::max(high, clamp.high)};
  });
}

std::optional<Prior> make_optional_prior(const TrainingSet& set, const WeightLayout& layout,
                                         const features::LabelScale& labels,
                                         const TrainOptions& options) {
  if (!options.initial_model) return std::nullopt;
  return make_prior(set, layout, labels, *options.initial_model);
}

model::FloatModel train_on_set(TrainingSet set, const TrainOptions& options) {
  const std::optional<model::Clamp> extended_clamp = extend_clamp(set);
  features::LabelScale labels = normalize_labels(set.examples, set.task, set.name);
  if (set.is_warm_start()) labels.clamp = extended_clamp;
  const auto row_count = static_cast<uint32_t>(set.examples.get_training_row_count());
  set.feature_counts = count_features(
      set.examples, std::views::iota(0U, row_count) | std::ranges::to<std::vector>());
  const WeightLayout layout = plan_weights(set, options);
  shrink_long_rows(set);
  options.log(std::format(
      "{} for {}: {} rows, {} features, k = {}", get_architecture_name(options.architecture),
      labels.task == format::Task::Classification ? "classification" : "regression", row_count,
      layout.features, layout.factor_count));
  std::optional<Prior> prior = make_optional_prior(set, layout, labels, options);
  if (prior)
    prior->curvature = measure_curvature(layout, set.examples, labels.task, prior->weights);
  return export_model(set, layout,
                      fit_weights(layout, set.examples, labels, options, prior ? &*prior : nullptr),
                      labels);
}

model::FloatModel train_on_interactions(const InteractionSet& set, const TrainOptions& options) {
  const WeightLayout layout = plan_weights(set.features, options);
  options.log(std::format("{} for ranking: {} interactions, {} users, {} items, k = {}",
                          get_architecture_name(options.architecture), set.log.items.size(),
                          set.log.get_user_count(), set.get_item_count(), layout.factor_count));
  std::optional<Prior> prior = make_optional_prior(set.features, layout, {}, options);
  return export_ranking_model(
      set, layout, fit_ranking_weights(layout, set, options, std::move(prior)), options.drop_users);
}

}  // namespace

model::FloatModel train_on_table(io::Table table, const TrainOptions& requested) {
  check_options(requested);
  const TrainOptions options = adopt_initial_model(requested);
  if (options.implicit) {
    // A separate statement, so that the table is freed before training.
    const InteractionSet set = make_interaction_set(std::exchange(table, {}), options);
    return train_on_interactions(set, options);
  }
  if (options.initial_model && takes_sparse_rows(*options.initial_model)) {
    fail("{}: these rows are a table, but --init-model was trained on sparse rows", table.name);
  }
  return train_on_set(make_table_training_set(std::move(table), options), options);
}

model::FloatModel train_on_file(const std::string& path, const TrainOptions& requested) {
  check_options(requested);
  const TrainOptions options = adopt_initial_model(requested);
  io::LineReader lines(path);
  const std::string name = lines.name();
  if (lines.peek(1).empty()) fail("{}: the file is empty", name);
  if (options.implicit) {
    return train_on_table(read_interaction_table(std::move(lines), options), options);
  }
  if (!options.separator.empty() || !features::holds_sparse_rows(lines)) {
    return train_on_table(io::read_training_table(std::move(lines), options.label,
                                                  options.separator, options.text_format),
                          options);
  }
  if (options.initial_model && !takes_sparse_rows(*options.initial_model)) {
    fail("{}: these rows are sparse, but --init-model was trained on a table", name);
  }
  if (!options.label.empty() || !options.roles.empty() || options.min_count > 1 ||
      !options.weight_column.empty()) {
    fail(
        "{}: these rows have no columns; --label, --weight-column, --min-count and roles are for "
        "tables",
        name);
  }
  return train_on_set(make_sparse_training_set(std::move(lines), options), options);
}

}  // namespace edgefm::fm
