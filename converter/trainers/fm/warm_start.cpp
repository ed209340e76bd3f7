#include "trainers/fm/warm_start.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "base/error.h"
#include "model/history.h"

namespace edgefm::fm {
namespace {

// Copies `count` factors, times `scale`, to padded vectors at `to`.
void copy_padded(const WeightLayout& layout, const float* from, size_t count, double scale,
                 float* to) {
  for (size_t done = 0; done < count; to += layout.stride) {
    for (size_t d = 0; d < layout.factor_count; ++d)
      to[d] = static_cast<float>(from[done++] * scale);
  }
}

bool has_nonzero_row(const model::Matrix& table, uint32_t row) {
  return std::ranges::any_of(std::span(table.row(row), table.cols),
                             [](float weight) { return weight != 0; });
}

// The first layer's weights for all fields. A file stores only the product of a dense field's
// columns and its vector, so these are the smallest columns that have that product.
model::Matrix restore_first_layer(const model::FloatModel& model, uint32_t k) {
  const model::Matrix& stored = model.mlp.layers.front().weights;
  model::Matrix weights(stored.rows, static_cast<uint32_t>(model.fields.size()) * k);
  for (uint32_t unit = 0; unit < stored.rows; ++unit) {
    for (const auto [position, field] : std::views::enumerate(model.mlp.inputs)) {
      std::copy_n(stored.row(unit) + position * k, k, weights.row(unit) + size_t{field} * k);
    }
    for (const auto [index, field] : std::views::enumerate(model.fields)) {
      if (!field.first_layer) continue;
      const auto vector = Eigen::VectorXf::Map(model.tables[field.factors.value()].row(0), k);
      const float product = model.tables[*field.first_layer].values[unit];
      Eigen::VectorXf::Map(weights.row(unit) + index * k, k) =
          vector * (product / std::max(vector.squaredNorm(), 1e-30F));
    }
  }
  return weights;
}

void import_mlp(const model::FloatModel& model, const WeightLayout& layout, double label_scale,
                Weights& weights) {
  const model::Matrix first = restore_first_layer(model, layout.factor_count);
  copy_padded(layout, first.row(0), first.values.size(), std::sqrt(label_scale),
              &weights[layout.mlp()]);
  for (const auto& [dense, layer] : std::views::zip(layout.layers, model.mlp.layers)) {
    if (dense.start != layout.mlp()) std::ranges::copy(layer.weights.values, &weights[dense.start]);
    std::ranges::copy(layer.bias, &weights[dense.bias()]);
  }
  const WeightLayout::Dense& head = layout.layers.back();
  Eigen::VectorXf::Map(&weights[head.start], head.inputs + 1) /= static_cast<float>(label_scale);
}

// Exporting a centered feature's factors changes the linear weight of every other id. So they are
// frozen, unless the rows train all ids that have factors.
std::vector<uint32_t> list_frozen_factor_features(const TrainingSet& set) {
  std::vector<uint32_t> centered_features;
  for (uint32_t feature = 0; feature < set.origins.size(); ++feature) {
    if (set.origins[feature].center != 0) centered_features.push_back(feature);
  }
  if (centered_features.empty()) return {};
  const model::Field& field = set.outline.fields[0];
  const model::Matrix& factors = set.outline.tables[field.factors.value()];
  std::vector<bool> is_trained(factors.rows);
  for (const auto& [origin, count] : std::views::zip(set.origins, set.feature_counts)) {
    if (count != 0) is_trained[field.find_row(origin.id)] = true;
  }
  for (uint32_t row = 0; row < factors.rows; ++row) {
    if (!is_trained[row] && has_nonzero_row(factors, row)) return centered_features;
  }
  return {};
}

float estimate_initial_count(const model::FloatModel& initial, const FeatureOrigin& origin,
                             uint32_t new_count) {
  const model::Field& field = initial.fields[origin.field];
  if (origin.id >= field.size) return 0;
  const uint32_t row = field.find_row(origin.id);
  if (const auto count = features::find_training_count(initial, origin.field, row)) return *count;
  if (!has_nonzero_row(initial.tables[field.factors.value()], row) &&
      !has_nonzero_row(initial.tables[field.linear.value()], row)) {
    return 0;
  }
  return features::kAssumedTrainingCount * static_cast<float>(std::max(new_count, 1U));
}

}  // namespace

TrainOptions adopt_initial_model(TrainOptions options) {
  if (!options.init_model || options.initial_model) return options;
  options.initial_model = std::make_shared<const model::FloatModel>(
      features::load_initial_model(*options.init_model, get_source_name(options.architecture)));
  const model::FloatModel& model = *options.initial_model;
  if (options.implicit != model::has_history(model)) {
    fail("--init-model was trained {} --implicit, so this run must be too",
         options.implicit ? "without" : "with");
  }
  const uint32_t k = model::factor_count(model);
  if (options.factors.value_or(k) != k) {
    fail("--factors is {}, but --init-model has {} factors", *options.factors, k);
  }
  options.factors = k;
  std::vector<uint32_t> hidden;
  for (const model::Layer& layer : model.mlp.layers) hidden.push_back(layer.weights.rows);
  if (!hidden.empty()) hidden.pop_back();
  if (!options.hidden.empty() && options.hidden != hidden) {
    fail("--hidden is {}, but --init-model has hidden layers of {} units", options.hidden, hidden);
  }
  options.hidden = std::move(hidden);
  if (options.task.value_or(model.task) != model.task) {
    fail("--task differs from the task of --init-model");
  }
  if (options.label.empty()) {
    const std::optional<io::PositionalLabel> label = io::parse_positional_label(model.label_name);
    options.label = label ? std::to_string(label->column + 1) : model.label_name;
  }
  return options;
}

bool takes_sparse_rows(const model::FloatModel& model) {
  return model.fields[0].encoder.kind == format::EncoderKind::None;
}

TrainingSet start_training_set(std::string name, const TrainOptions& options) {
  TrainingSet set;
  set.name = std::move(name);
  if (options.initial_model) {
    set.outline = *options.initial_model;
    set.outline.fields.clear();
    set.outline.catalogue.reset();
  }
  return set;
}

Prior make_prior(const TrainingSet& set, const WeightLayout& layout,
                 const features::LabelScale& labels, const model::FloatModel& initial) {
  const model::FloatModel& model = set.outline;
  Prior prior{Weights(layout.size), {}, list_frozen_factor_features(set)};
  Weights& weights = prior.weights;
  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    const FeatureOrigin& origin = set.origins[feature];
    prior.counts.push_back(estimate_initial_count(initial, origin, set.feature_counts[feature]));
    // A linear-only copy shares its id with the feature that takes the weights.
    if (origin.scale == 0 || std::ranges::contains(set.examples.linear_only_features, feature))
      continue;
    const model::Field& field = model.fields[origin.field];
    const uint32_t row = field.find_row(origin.id);
    const model::Matrix& factors = model.tables[field.factors.value()];
    copy_padded(layout, factors.row(row), factors.cols,
                1 / (origin.scale * std::sqrt(labels.scale)), &weights[layout.factors(feature)]);
    weights[layout.linear(feature)] = static_cast<float>(
        model.tables[field.linear.value()].values[row] / (origin.scale * labels.scale));
  }
  weights[layout.bias()] = static_cast<float>((model.bias - labels.offset) / labels.scale);
  if (!layout.layers.empty()) import_mlp(model, layout, labels.scale, weights);
  fold_centers(set, layout, -1, weights);
  return prior;
}

}  // namespace edgefm::fm
