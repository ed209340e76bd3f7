#include "quantize/score_gradients.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>

#include "quantize/lower_mlp.h"

namespace edgefm::quantize {
namespace {

// A layer's weights as a column-major matrix, and so transposed.
Eigen::Map<const Eigen::MatrixXf> map_transposed_weights(const model::Layer& layer) {
  return Eigen::MatrixXf::Map(layer.weights.values.data(), layer.weights.cols, layer.weights.rows);
}

}  // namespace

struct GradientEvaluator::Entry {
  EntryGradient gradient;
  Eigen::VectorXd vector;      // the stored factors times the value
  Eigen::VectorXd derivative;  // with respect to `vector`, before normalization
};

bool has_score_gradients(const model::FloatModel& model) {
  const model::Field& first = model.fields[0];
  const auto is_supported = [&](const model::Field& field) {
    return field.kind == format::FieldKind::Category && field.factors && !field.first_layer &&
           model.tables[*field.factors].cols == model.tables[*first.factors].cols &&
           (model.ffm_fields != 0 || (field.fm_group && field.fm_group == first.fm_group));
  };
  const std::span layers(model.mlp.layers);
  return std::ranges::all_of(model.fields, is_supported) && model::factor_count(model) != 0 &&
         (layers.empty() ||
          std::ranges::all_of(layers.first(layers.size() - 1), [](const model::Layer& layer) {
            return layer.activation == format::Activation::Relu;
          }));
}

GradientEvaluator::GradientEvaluator(const model::FloatModel& model)
    : model_(&model), is_mlp_input_(model.fields.size()) {
  if (model.mlp.layers.empty()) return;
  for (const uint32_t field : lower_mlp(model, true).inputs) is_mlp_input_[field] = true;
}

// Returns the pair terms.
double GradientEvaluator::add_pair_gradients(std::vector<Entry>& entries) const {
  const uint32_t part_count = model_->ffm_fields;
  if (part_count == 0 && !entries.empty()) {
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(entries[0].vector.size());
    for (const Entry& entry : entries) sum += entry.vector;
    for (Entry& entry : entries) entry.derivative = sum - entry.vector;
  }
  const bool has_global_ids = model_->id_space == format::IdSpace::Global;
  double pairs = 0;
  for (Entry& entry : entries) {
    const uint32_t field = entry.gradient.field;
    if (field < part_count) {
      const Eigen::Index k = entry.vector.size() / part_count;
      for (const Entry& other : entries) {
        const uint32_t other_field = other.gradient.field;
        if (&other != &entry && other_field < part_count &&
            (has_global_ids || other_field != field))
          entry.derivative.segment(other_field * k, k) += other.vector.segment(field * k, k);
      }
    }
    pairs += entry.vector.dot(entry.derivative) / 2;
  }
  return pairs;
}

// Returns the MLP's term.
double GradientEvaluator::add_mlp_gradients(std::vector<Entry>& entries) const {
  const model::Mlp& mlp = model_->mlp;
  const Eigen::Index k = model::factor_count(*model_);
  const auto for_each_input = [&](const auto& visit) {
    for (size_t input = 0; input < mlp.inputs.size(); ++input) {
      for (Entry& entry : entries) {
        if (entry.gradient.field == mlp.inputs[input])
          visit(entry, static_cast<Eigen::Index>(input) * k);
      }
    }
  };
  std::vector<Eigen::VectorXf> activations{Eigen::VectorXf::Zero(mlp.layers[0].weights.cols)};
  for_each_input([&](const Entry& entry, Eigen::Index position) {
    activations[0].segment(position, k) += entry.vector.cast<float>();
  });
  for (const model::Layer& layer : mlp.layers) {
    Eigen::VectorXf output = Eigen::VectorXf::Map(layer.bias.data(), layer.weights.rows);
    for (Eigen::Index unit = 0; unit < output.size(); ++unit)
      output[unit] += map_transposed_weights(layer).col(unit).dot(activations.back());
    if (&layer != &mlp.layers.back()) output = output.cwiseMax(0.0F);
    activations.push_back(std::move(output));
  }
  Eigen::VectorXf derivative = Eigen::VectorXf::Ones(1);
  for (size_t index = mlp.layers.size(); index-- > 0;) {
    Eigen::VectorXf earlier = Eigen::VectorXf::Zero(activations[index].size());
    for (Eigen::Index unit = 0; unit < derivative.size(); ++unit) {
      if (index + 1 == mlp.layers.size() || activations[index + 1][unit] > 0)
        earlier += derivative[unit] * map_transposed_weights(mlp.layers[index]).col(unit);
    }
    derivative = std::move(earlier);
  }
  for_each_input([&](Entry& entry, Eigen::Index position) {
    if (is_mlp_input_[entry.gradient.field])
      entry.derivative += derivative.segment(position, k).cast<double>();
  });
  return activations.back()[0];
}

ScoreGradients GradientEvaluator::compute_gradients(const edgefm_row& row) const {
  const model::FloatModel& model = *model_;
  std::vector<Entry> entries;
  double squares = 0;
  double linear = 0;
  for (uint32_t i = 0; i < row.count; ++i) {
    const uint32_t index = row.fields != nullptr ? row.fields[i] : i;
    const double value = row.values != nullptr ? row.values[i] : 1;
    squares += value * value;
    const size_t field_index = model.id_space == format::IdSpace::Global ? 0 : index;
    if (field_index >= model.fields.size() || value == 0) continue;
    const model::Field& field = model.fields[field_index];
    if (row.ids[i] >= field.size && !field.unknown_id) continue;
    const uint32_t table_row =
        field.find_row(row.ids[i] < field.size ? row.ids[i] : *field.unknown_id);
    const model::Matrix& factors = model.tables[*field.factors];
    if (field.linear) linear += value * *model.tables[*field.linear].row(table_row);
    entries.push_back({{index, *field.factors, table_row, value, {}},
                       Eigen::VectorXf::Map(factors.row(table_row), factors.cols).cast<double>() *
                           (value * std::sqrt(double{model.pair_scale})),
                       Eigen::VectorXd::Zero(factors.cols)});
  }
  const double inverse_length = squares > 0 ? 1 / std::sqrt(squares) : 1;
  const double linear_scale = std::pow(inverse_length, model.linear_norm_power);
  const double pair_scale = std::pow(inverse_length, model.pair_norm_power);
  ScoreGradients result;
  result.raw_score = model.bias + linear * linear_scale + add_pair_gradients(entries) * pair_scale;
  if (!model.mlp.layers.empty()) result.raw_score += add_mlp_gradients(entries);
  for (Entry& entry : entries) {
    entry.derivative *= pair_scale / linear_scale;
    entry.gradient.linear *= linear_scale;
    entry.gradient.factors.assign(entry.derivative.begin(), entry.derivative.end());
    result.entries.push_back(std::move(entry.gradient));
  }
  return result;
}

}  // namespace edgefm::quantize
