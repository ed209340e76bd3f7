#include "trainers/fm/weights.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "format.h"

namespace edgefm::fm {

WeightLayout::WeightLayout(Architecture kind, uint32_t feature_count, uint32_t field_count,
                           uint32_t k, const std::vector<uint32_t>& hidden)
    : architecture(kind),
      features(feature_count),
      fields(field_count),
      factor_count(k),
      stride(format::round_up(k, kind == Architecture::kFfm ? kFfmPartMultiple : kWidthMultiple)),
      width(format::round_up(stride * parts(), kWidthMultiple)),
      size(mlp()) {
  if (kind != Architecture::kDeepFm) return;
  uint32_t inputs = fields * stride;
  for (size_t layer = 0; layer <= hidden.size(); ++layer) {
    const uint32_t outputs = layer < hidden.size() ? hidden[layer] : 1;
    layers.push_back({inputs, outputs, size});
    size = layers.back().bias() + outputs;
    inputs = outputs;
  }
  while ((size - mlp()) % kWidthMultiple != 0) ++size;
}

Weights make_initial_weights(const WeightLayout& layout, const std::vector<uint32_t>& counts,
                             std::mt19937_64& random) {
  Weights weights(layout.size);
  // Fills `count` weights, in runs of `stride` of which the first `used` are not padding.
  const auto fill = [&](size_t start, size_t count, size_t stride, size_t used, float bound) {
    std::uniform_real_distribution<float> uniform(-bound, bound);
    for (size_t run = 0; run < count; run += stride) {
      std::generate_n(&weights[start + run], used, [&] { return uniform(random); });
    }
  };
  const float factor_bound = 0.1F / std::sqrt(static_cast<float>(layout.factor_count));
  for (uint32_t feature = 0; feature < layout.features; ++feature) {
    if (counts[feature] == 0) continue;
    fill(layout.factors(feature), layout.parts() * layout.stride, layout.stride,
         layout.factor_count, factor_bound);
  }
  for (const WeightLayout::Dense& layer : layout.layers) {
    const bool first = layer.start == layout.mlp();
    fill(layer.start, layer.bias() - layer.start, first ? layout.stride : 1,
         first ? layout.factor_count : 1, std::sqrt(3 / static_cast<float>(layer.inputs)));
  }
  return weights;
}

void update_average(float blend_factor, Weights& current_weights, Weights& average_weights) {
  const auto size = static_cast<Eigen::Index>(current_weights.size());
  Eigen::Map<Eigen::ArrayXf> current(current_weights.data(), size);
  Eigen::Map<Eigen::ArrayXf> average(average_weights.data(), size);
  // Adding and removing this rounds a weight that is decaying away to zero, before it can become
  // a slow denormal.
  constexpr float kFloor = 1e-3F;
  current = (current + kFloor) - kFloor;
  average = (average + blend_factor * (current - average) + kFloor) - kFloor;
}

}  // namespace edgefm::fm
