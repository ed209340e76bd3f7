// Rewrites an MLP into the form that the runtime scores, without changing its result.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/float_model.h"

namespace edgefm::quantize {

// Unit i of a layer is `gain` times the original unit `index`.
struct UnitSource {
  uint32_t index;
  float gain;
};

struct LoweredMlp {
  // The first hidden layer reads the vectors of these fields, in ascending order.
  std::vector<uint32_t> inputs;
  // By field: what each id adds to the first hidden layer.
  std::map<uint32_t, model::Matrix> first_layer_tables;
  // For each unit of that layer, the largest weight that went into a category's table.
  std::vector<float> tabulated_peaks;
  std::vector<model::Layer> hidden;  // at least one
  std::vector<float> head;
  float head_bias = 0;
  std::vector<UnitSource> first_layer_sources;
  // Empty, or by hidden layer: its outputs, with a row for each sampled input.
  std::vector<model::Matrix> sampled_outputs;
};

// Dense fields always become first-layer tables, where an unscaled value cannot take over the
// range of quantized activations. With `tabulate_small_fields`, so do the smallest categories,
// for as long as the file does not grow: adding one row is less work than k rows of products.
LoweredMlp lower_mlp(const model::FloatModel& model, bool tabulate_small_fields);

// Replaces the units of hidden layer `layer`, which ReLU follows, without changing the MLP's
// result. `sources` is a permutation with positive gains.
void replace_units(LoweredMlp& mlp, size_t layer, const std::vector<UnitSource>& sources);

}  // namespace edgefm::quantize
