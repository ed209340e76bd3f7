#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "trainers/fm/training_set.h"

namespace edgefm::fm {
namespace {

// Adds `count` factors from padded vectors, times `scale`, to `to`, skipping the padding.
void add_unpadded(const WeightLayout& layout, const float* from, size_t count, double scale,
                  float* to) {
  for (size_t done = 0; done < count; from += layout.stride) {
    for (size_t d = 0; d < layout.factor_count; ++d) {
      to[done++] += static_cast<float>(from[d] * scale);
    }
  }
}

void add_zero_tables(const TrainingSet& set, uint32_t width, model::FloatModel& model) {
  for (model::Field& field : model.fields) {
    const bool shared = set.shares_tables && !model.tables.empty();
    const uint32_t row_count = field.get_row_count();
    field.factors = shared ? model.fields[0].factors : model.add_table({row_count, width});
    field.linear = shared ? model.fields[0].linear : model.add_table({row_count, 1});
    if (model.ffm_fields == 0) field.fm_group = 0;
    model.training_statistics.row_counts.emplace_back(shared ? 0 : row_count);
  }
}

// The weights of features with the same origin are summed. A linear-only copy follows its original.
void export_tables(const TrainingSet& set, const WeightLayout& layout, const Weights& weights,
                   double label_scale, model::FloatModel& model) {
  const uint32_t width = layout.parts() * layout.factor_count;
  if (!set.is_warm_start()) add_zero_tables(set, width, model);
  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    const FeatureOrigin& origin = set.origins[feature];
    if (set.is_warm_start() && (set.feature_counts[feature] == 0 || origin.scale == 0)) continue;
    const model::Field& field = model.fields[origin.field];
    const uint32_t row = field.find_row(origin.id);
    float* const factors = model.tables[field.factors.value()].row(row);
    float& linear = model.tables[field.linear.value()].values[row];
    if (!std::ranges::contains(set.examples.linear_only_features, feature)) {
      features::add_training_count(model, origin.field, row, set.feature_counts[feature]);
      std::fill_n(factors, width, 0.0F);
      linear = 0;
    }
    add_unpadded(layout, &weights[layout.factors(feature)], width,
                 origin.scale * std::sqrt(label_scale), factors);
    linear += static_cast<float>(weights[layout.linear(feature)] * label_scale * origin.scale);
  }
}

// The exported factors are multiplied by sqrt(`label_scale`), so the first layer is divided by it.
model::Mlp export_mlp(const WeightLayout& layout, const Weights& weights, double label_scale) {
  model::Mlp mlp;
  for (const WeightLayout::Dense& dense : layout.layers) {
    model::Layer layer;
    layer.activation = format::Activation::Relu;
    layer.bias.assign(weights.data() + dense.bias(), weights.data() + dense.bias() + dense.outputs);
    if (mlp.layers.empty()) {
      layer.weights = model::Matrix(dense.outputs, layout.fields * layout.factor_count);
      add_unpadded(layout, &weights[dense.start], layer.weights.values.size(),
                   1 / std::sqrt(label_scale), layer.weights.row(0));
    } else {
      layer.weights = model::Matrix(dense.outputs, dense.inputs);
      std::copy_n(&weights[dense.start], layer.weights.values.size(), layer.weights.row(0));
    }
    mlp.layers.push_back(std::move(layer));
  }
  model::Layer& last = mlp.layers.back();
  last.activation = format::Activation::Identity;
  for (float& weight : last.weights.values) weight *= static_cast<float>(label_scale);
  last.bias[0] *= static_cast<float>(label_scale);
  for (uint32_t field = 0; field < layout.fields; ++field) mlp.inputs.push_back(field);
  return mlp;
}

}  // namespace

// Sparse rows train on z = scale * x + shift, where shift = -scale * center, while the model takes
// x. Each pair with a shift is linear in its other feature or constant, so this adds it to that
// feature's linear weight or to the bias. The MLP's first bias takes the shifted input.
void fold_centers(const TrainingSet& set, const WeightLayout& layout, int sign, Weights& weights) {
  const auto get_shift = [&](uint32_t feature) {
    return -sign * set.origins[feature].center * set.origins[feature].scale;
  };
  const auto get_vector = [&](size_t start) {
    return Eigen::VectorXf::Map(&weights[start], layout.stride).cast<double>();
  };
  const auto get_factors = [&](uint32_t feature, uint32_t part) {
    return get_vector(layout.factors(feature) + size_t{part} * layout.stride);
  };
  // The part of another feature's factors that pairs with this feature.
  const auto get_part = [&](uint32_t feature) {
    return layout.architecture == Architecture::kFfm ? set.origins[feature].entry_field : 0U;
  };

  // shifted_sums[p].col(q): the sum of shift times part q, over the features whose part is p.
  std::map<uint32_t, Eigen::MatrixXd> shifted_sums;
  double bias = weights[layout.bias()];
  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    const double shift = get_shift(feature);
    if (shift == 0) continue;
    bias += shift * weights[layout.linear(feature)];
    Eigen::MatrixXd& sum = shifted_sums[get_part(feature)];
    if (sum.size() == 0) sum.setZero(layout.stride, layout.parts());
    for (uint32_t part = 0; part < layout.parts(); ++part) {
      sum.col(part) += shift * get_factors(feature, part);
    }
    if (layout.layers.empty()) continue;
    const WeightLayout::Dense& layer = layout.layers.front();
    const size_t input = size_t{set.origins[feature].entry_field} * layout.stride;
    for (size_t unit = 0; unit < layer.outputs; ++unit) {
      weights[layer.bias() + unit] += static_cast<float>(
          shift *
          get_vector(layer.start + unit * layer.inputs + input).dot(get_factors(feature, 0)));
    }
  }
  if (shifted_sums.empty()) return;

  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    const uint32_t own_part = get_part(feature);
    double slope = -get_shift(feature) * get_factors(feature, own_part).squaredNorm();
    for (const auto& [part, sum] : shifted_sums) {
      slope += get_factors(feature, part).dot(sum.col(own_part));
    }
    weights[layout.linear(feature)] += static_cast<float>(slope);
    bias += get_shift(feature) * slope / 2;  // each pair of shifts is counted from both sides
  }
  weights[layout.bias()] = static_cast<float>(bias);
}

model::FloatModel export_model(const TrainingSet& set, const WeightLayout& layout, Weights weights,
                               const features::LabelScale& labels) {
  fold_centers(set, layout, 1, weights);
  model::FloatModel model = set.outline;
  model.source = get_source_name(layout.architecture);
  model.task = labels.task;
  model.link =
      labels.task == format::Task::Classification ? format::Link::Logistic : format::Link::Identity;
  model.clamp = labels.clamp;
  model.bias = static_cast<float>(labels.offset + labels.scale * weights[layout.bias()]);
  if (layout.architecture == Architecture::kFfm) model.ffm_fields = layout.fields;
  export_tables(set, layout, weights, labels.scale, model);
  for (model::Field& field : model.fields) field.first_layer.reset();
  if (!layout.layers.empty()) model.mlp = export_mlp(layout, weights, labels.scale);
  return model;
}

}  // namespace edgefm::fm
