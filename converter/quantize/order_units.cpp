#include "quantize/order_units.h"

#include <Eigen/Core>
#include <algorithm>
#include <bitset>
#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include "layer_layout.h"

namespace edgefm::quantize {
namespace {

constexpr uint32_t kSampleCount = 256;
using SampleMask = std::bitset<kSampleCount>;

float compute_dot(const float* a, const float* b, uint32_t size) {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  return Vector(a, size).dot(Vector(b, size));
}

// Adds the layer's bias and its products with `inputs` to `outputs`. Both have a row for each
// sample.
void add_products(const model::Layer& layer, const model::Matrix& inputs, model::Matrix& outputs) {
  for (uint32_t unit = 0; unit < outputs.cols; ++unit) {
    for (uint32_t sample = 0; sample < kSampleCount; ++sample) {
      outputs.row(sample)[unit] +=
          layer.bias[unit] + compute_dot(layer.weights.row(unit), inputs.row(sample), inputs.cols);
    }
  }
}

// The first layer's values before ReLU, for rows of random ids.
model::Matrix sample_first_layer(const model::FloatModel& model, const LoweredMlp& mlp) {
  const model::Layer& layer = mlp.hidden[0];
  model::Matrix inputs(kSampleCount, layer.weights.cols);
  model::Matrix outputs(kSampleCount, layer.weights.rows);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): packing is deterministic
  std::vector<uint32_t> rows(model.fields.size());
  for (uint32_t sample = 0; sample < kSampleCount; ++sample) {
    for (size_t field = 0; field < rows.size(); ++field)
      rows[field] = static_cast<uint32_t>(random() % model.fields[field].get_row_count());
    float* input = inputs.row(sample);
    for (const uint32_t field : mlp.inputs) {
      const model::Matrix& factors = model.tables[*model.fields[field].factors];
      input = std::copy_n(factors.row(rows[field]), factors.cols, input);
    }
    for (const auto& [field, table] : mlp.first_layer_tables) {
      for (uint32_t unit = 0; unit < table.cols; ++unit)
        outputs.row(sample)[unit] += table.row(rows[field])[unit];
    }
  }
  add_products(layer, inputs, outputs);
  return outputs;
}

// Adds to each unit's bound its largest product with a row of `factors`, whose weights start at
// column `first`. For a large table, that is bounded by the range of each factor instead.
void add_field_bounds(const model::Matrix& factors, const model::Matrix& weights, uint32_t first,
                      std::vector<double>& bounds) {
  constexpr uint64_t kMaxProductCount = 1U << 25U;
  using Rows = Eigen::Map<const Eigen::ArrayXXf>;
  const Eigen::ArrayXf lows =
      Rows(factors.values.data(), factors.cols, factors.rows).rowwise().minCoeff();
  const Eigen::ArrayXf highs =
      Rows(factors.values.data(), factors.cols, factors.rows).rowwise().maxCoeff();
  const bool is_exact = uint64_t{weights.rows} * factors.values.size() <= kMaxProductCount;
  for (uint32_t unit = 0; unit < weights.rows; ++unit) {
    const float* const own = weights.row(unit) + first;
    float bound = is_exact ? -HUGE_VALF : 0;
    for (uint32_t row = 0; is_exact && row < factors.rows; ++row)
      bound = std::max(bound, compute_dot(own, factors.row(row), factors.cols));
    for (uint32_t d = 0; !is_exact && d < factors.cols; ++d)
      bound += std::max(own[d] * lows[d], own[d] * highs[d]);
    bounds[unit] += bound;
  }
}

// Upper bounds on the first layer's values: the sum of each field's largest contribution.
std::vector<double> bound_first_layer(const model::FloatModel& model, const LoweredMlp& mlp) {
  const model::Layer& layer = mlp.hidden[0];
  std::vector<double> bounds(layer.bias.begin(), layer.bias.end());
  uint32_t first = 0;
  for (const uint32_t field : mlp.inputs) {
    const model::Matrix& factors = model.tables[*model.fields[field].factors];
    add_field_bounds(factors, layer.weights, first, bounds);
    first += factors.cols;
  }
  for (const auto& [field, table] : mlp.first_layer_tables) {
    for (uint32_t unit = 0; unit < table.cols; ++unit) {
      float bound = -HUGE_VALF;
      for (uint32_t row = 0; row < table.rows; ++row) bound = std::max(bound, table.row(row)[unit]);
      bounds[unit] += bound;
    }
  }
  return bounds;
}

std::vector<double> bound_later_layer(const model::Layer& layer,
                                      const std::vector<double>& input_bounds) {
  std::vector<double> bounds(layer.bias.begin(), layer.bias.end());
  for (size_t i = 0; i < layer.weights.values.size(); ++i) {
    bounds[i / layer.weights.cols] += std::max(layer.weights.values[i], 0.0F) *
                                      std::max(input_bounds[i % layer.weights.cols], 0.0);
  }
  return bounds;
}

// By unit: the largest magnitude among its weights in the next layer or the head.
std::vector<float> find_outgoing_peaks(const LoweredMlp& mlp, size_t layer) {
  const std::vector<float>& weights =
      layer + 1 < mlp.hidden.size() ? mlp.hidden[layer + 1].weights.values : mlp.head;
  std::vector<float> peaks(mlp.hidden[layer].weights.rows);
  for (size_t i = 0; i < weights.size(); ++i)
    peaks[i % peaks.size()] = std::max(peaks[i % peaks.size()], std::abs(weights[i]));
  return peaks;
}

// Starts each group with the most active of the remaining `units`, and fills it with those that add
// the fewest active samples.
void group_units(const std::vector<SampleMask>& masks, std::vector<uint32_t>& units) {
  constexpr ptrdiff_t kMaxCandidateCount = 128;
  std::ranges::stable_sort(units, std::greater(),
                           [&](uint32_t unit) { return masks[unit].count(); });
  SampleMask group;
  for (auto next = units.begin(); next != units.end(); ++next) {
    if ((next - units.begin()) % format::kGroupInputs == 0) {
      group.reset();
    } else {
      const auto best = std::ranges::min_element(
          next, next + std::min(units.end() - next, kMaxCandidateCount), {},
          [&](uint32_t unit) { return (masks[unit] ^ group).count(); });
      std::rotate(next, best, best + 1);
    }
    group |= masks[*next];
  }
}

// `values` and `bounds` are the layer's, before ReLU. Appends the new order to `sources`.
LayerActivity order_layer(const model::Matrix& values, const std::vector<double>& bounds,
                          const std::vector<float>& outgoing_peaks,
                          std::vector<UnitSource>& sources) {
  std::vector<SampleMask> masks(values.cols);
  std::vector<float> peaks(values.cols);
  double max_contribution = 0;
  for (size_t i = 0; i < values.values.size(); ++i) {
    const size_t unit = i % values.cols;
    masks[unit][i / values.cols] = values.values[i] > 0;
    peaks[unit] = std::max(peaks[unit], std::abs(values.values[i]));
    max_contribution = std::max(max_contribution, double{values.values[i]} * outgoing_peaks[unit]);
  }
  std::vector<uint32_t> units;
  std::vector<uint32_t> dead_units;
  for (uint32_t unit = 0; unit < values.cols; ++unit)
    (bounds[unit] * outgoing_peaks[unit] <= 0x1p-24 * max_contribution ? dead_units : units)
        .push_back(unit);
  group_units(masks, units);
  LayerActivity activity{static_cast<uint32_t>(units.size()), {}};
  units.insert(units.end(), dead_units.begin(), dead_units.end());
  for (const uint32_t unit : units) {
    sources.push_back({unit, 1});
    activity.peaks.push_back(peaks[unit]);
  }
  return activity;
}

}  // namespace

std::vector<LayerActivity> order_units(const model::FloatModel& model, LoweredMlp& mlp) {
  std::vector<LayerActivity> activities;
  std::vector<std::vector<UnitSource>> orders(mlp.hidden.size());
  model::Matrix values = sample_first_layer(model, mlp);
  std::vector<double> bounds = bound_first_layer(model, mlp);
  for (size_t layer = 0; layer < mlp.hidden.size(); ++layer) {
    if (layer != 0) {
      values = model::Matrix(kSampleCount, mlp.hidden[layer].weights.rows);
      add_products(mlp.hidden[layer], mlp.sampled_outputs.back(), values);
      bounds = bound_later_layer(mlp.hidden[layer], bounds);
    }
    activities.push_back(
        order_layer(values, bounds, find_outgoing_peaks(mlp, layer), orders[layer]));
    for (float& output : mlp.sampled_outputs.emplace_back(values).values)
      output = std::max(output, 0.0F);
  }
  for (size_t layer = 0; layer < orders.size(); ++layer) replace_units(mlp, layer, orders[layer]);
  return activities;
}

}  // namespace edgefm::quantize
