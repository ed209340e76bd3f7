#include "serialize/pack_mlp.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "layer_layout.h"
#include "quantize/equalize_units.h"
#include "quantize/quantize_layer.h"
#include "quantize/quantize_row.h"
#include "serialize/pack_table.h"

namespace edgefm::serialize {
namespace {

// An IntegerLayer and its biases. `input_unit` is FixedPointUnits::factor in the first layer, and
// otherwise 0.
std::vector<uint32_t> pack_integer_layer(const model::Layer& layer, float scale, float input_unit,
                                         uint32_t live_unit_count) {
  constexpr float kMinBiasUnit = 0x1p-40F;  // keeps a row's scale finite where activations are zero
  const uint32_t stored_count = std::max(format::padded(live_unit_count), format::kBlock);
  const uint32_t bias_count = std::min(stored_count, layer.weights.rows);
  float max_bias = 0;
  for (uint32_t unit = 0; unit < bias_count; ++unit)
    max_bias = std::max(max_bias, std::abs(layer.bias[unit]));
  const bool is_first = input_unit != 0;
  const float bias_unit =
      is_first ? scale * input_unit : std::max(max_bias / INT16_MAX, kMinBiasUnit);
  constexpr size_t kHeaderWords = sizeof(format::IntegerLayer) / sizeof(uint32_t);
  std::vector<uint32_t> words(kHeaderWords + format::padded(layer.weights.rows));
  format::store(words.data(), format::IntegerLayer{bias_unit, 1 / (is_first ? bias_unit : scale),
                                                   stored_count, 0});
  for (uint32_t unit = 0; unit < bias_count; ++unit)
    words[kHeaderWords + unit] = static_cast<uint32_t>(std::lrint(layer.bias[unit] / bias_unit));
  return words;
}

// `integer_layer` follows the unit arrays.
format::Layer pack_layer(const model::Layer& layer, const std::vector<float>& scales,
                         quantize::LayerFormat stored_as,
                         const std::vector<uint32_t>& integer_layer, WeightsLayout& layout) {
  const format::Precision precision = stored_as.precision;
  const auto activation = layer.activation;
  const uint32_t inputs = layer.weights.cols;
  const uint32_t outputs = layer.weights.rows;
  const format::Layer shape(inputs, outputs, 0, 0, precision, activation);
  const uint32_t stride = format::padded(outputs);
  const size_t weight_size = format::count_factor_bytes(precision, 1);
  std::vector<uint8_t> weights(weight_size * stride * format::padded(inputs));
  std::vector<int32_t> sums(outputs);
  for (uint32_t unit = 0; unit < outputs; ++unit) {
    const std::vector<float> levels =
        quantize::compute_unit_levels(layer.weights, unit, scales[unit], stored_as);
    for (uint32_t input = 0; input < inputs; ++input) {
      const auto store = [&](auto number) {
        std::memcpy(&weights[weight_size * format::compute_weight_index(shape, unit, input)],
                    &number, sizeof(number));
      };
      if (precision == format::Precision::F32) {
        store(levels[input]);
      } else if (precision == format::Precision::F16) {
        store(quantize::narrow_to_half(levels[input]));
      } else {
        const auto rounded = static_cast<int32_t>(std::lrint(levels[input]));
        store(static_cast<int8_t>(rounded));
        sums[unit] += rounded;
      }
    }
  }

  const void* const arrays[] = {
      scales.data(),      layer.bias.data(),       sums.data(),
      layer.slope.data(), layer.gate_scale.data(), layer.gate_bias.data()};
  std::vector<uint32_t> units(size_t{stride} * format::count_unit_arrays(activation));
  for (size_t array = 0; array < format::count_unit_arrays(activation); ++array) {
    std::memcpy(&units[array * stride], arrays[array], outputs * sizeof(uint32_t));
  }
  units.insert(units.end(), integer_layer.begin(), integer_layer.end());
  const uint32_t weights_offset = layout.add(std::move(weights), WeightsLayout::kCacheLine);
  const uint32_t units_offset = layout.add(std::move(units), WeightsLayout::kCacheLine);
  return {inputs, outputs, weights_offset, units_offset, precision, activation};
}

}  // namespace

PackedMlp pack_mlp(const model::FloatModel& model, const TableFormats& formats,
                   WeightsLayout& layout) {
  PackedMlp mlp;
  if (model.mlp.layers.empty()) return mlp;
  const format::Precision precision = formats.mlp_precision;
  quantize::LoweredMlp& lowered = mlp.lowered =
      quantize::lower_mlp(model, precision != format::Precision::F32);
  // Int8 adds up neighbors.
  for (const model::Layer& layer : lowered.hidden) require_finite_weights(layer.weights.values, 2);
  std::vector<quantize::LayerActivity> activities;
  if (precision == format::Precision::Int8 && is_relu_network(model.mlp))
    activities = quantize::order_units(model, lowered);
  for (size_t index = 0; index < lowered.hidden.size(); ++index) {
    const model::Layer& layer = lowered.hidden[index];
    const bool is_first = index == 0;
    const std::optional<quantize::ErrorFeedback> feedback =
        is_first || activities.empty()
            ? std::nullopt
            : quantize::make_layer_feedback(lowered.sampled_outputs[index - 1]);
    const quantize::LayerFormat stored_as{
        precision, !is_first && mlp.layers.back().activation() == format::Activation::Relu,
        feedback ? &*feedback : nullptr};
    std::vector<float> scales;
    std::vector<uint32_t> integer_layer;
    if (const auto& embeddings = formats.fixed_point) {
      scales.assign(layer.weights.rows,
                    quantize::equalize_units(lowered, index, activities[index], *embeddings));
      require_finite_weights(layer.weights.values, 2);
      require_finite_weights(layer.bias);
      integer_layer = pack_integer_layer(layer, scales[0], is_first ? embeddings->units.factor : 0,
                                         activities[index].live_unit_count);
    } else {
      scales = quantize::compute_unit_scales(
          layer.weights, is_first ? lowered.tabulated_peaks : std::vector<float>(), stored_as);
    }
    mlp.layers.push_back(pack_layer(layer, scales, stored_as, integer_layer, layout));
    if (!is_first) continue;
    for (auto& [field, table] : lowered.first_layer_tables) {
      for (size_t i = 0; i < table.values.size(); ++i) table.values[i] /= scales[i % table.cols];
      require_finite_weights(table.values);
    }
  }
  lowered.head.resize(format::padded(static_cast<uint32_t>(lowered.head.size())));
  mlp.head = layout.add(lowered.head, WeightsLayout::kCacheLine);
  return mlp;
}

}  // namespace edgefm::serialize
