#include "quantize/equalize_units.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "quantize/quantize_layer.h"

namespace edgefm::quantize {
namespace {

// By unit: the smallest scale for which the first layer's sums fit 2^30, which leaves a margin for
// the rounding of the weights, and for which its table rows' multipliers fit 16 bits.
std::vector<float> compute_min_first_layer_scales(const LoweredMlp& mlp,
                                                  const FixedPointPlan& embeddings) {
  const model::Layer& layer = mlp.hidden[0];
  const double unit_value = embeddings.units.factor;
  std::vector<float> scales;
  for (uint32_t unit = 0; unit < layer.weights.rows; ++unit) {
    double sum = std::abs(layer.bias[unit]) / unit_value;
    for (uint32_t i = 0; i < layer.weights.cols; ++i)
      sum += std::abs(layer.weights.row(unit)[i]) * 127.0 * embeddings.max_multiplier;
    double max_entry = 0;
    for (const auto& [field, table] : mlp.first_layer_tables) {
      double peak = 0;
      for (uint32_t row = 0; row < table.rows; ++row)
        peak = std::max(peak, std::abs(table.row(row)[unit]) / unit_value);
      sum += peak;
      max_entry = std::max(max_entry, peak);
    }
    scales.push_back(static_cast<float>(
        std::max(sum * 0x1p-30, max_entry / 127 / std::numeric_limits<int16_t>::max())));
  }
  return scales;
}

}  // namespace

float equalize_units(LoweredMlp& mlp, size_t layer, const LayerActivity& activity,
                     const FixedPointPlan& embeddings) {
  // Units whose activations exceed this multiple of the median's would coarsen the others' steps.
  constexpr float kMaxRelativePeak = 1.25F;
  constexpr float kMaxGain = 1024;
  constexpr float kMinScale = 0x1p-40F;
  const model::Matrix& weights = mlp.hidden[layer].weights;
  std::vector<float> scales =
      compute_unit_scales(weights, layer == 0 ? mlp.tabulated_peaks : std::vector<float>(),
                          {format::Precision::Int8, layer != 0}, 0);
  std::vector<float> peaks;
  for (uint32_t unit = 0; unit < activity.live_unit_count; ++unit) {
    if (scales[unit] > 0 && activity.peaks[unit] > 0)
      peaks.push_back(activity.peaks[unit] / scales[unit]);
  }
  std::ranges::sort(peaks);
  const float max_peak = peaks.empty() ? 127 : kMaxRelativePeak * peaks[peaks.size() / 2];
  const std::vector<float> min_scales = layer == 0 ? compute_min_first_layer_scales(mlp, embeddings)
                                                   : std::vector<float>(scales.size());
  for (size_t unit = 0; unit < scales.size(); ++unit)
    scales[unit] = std::max({scales[unit], activity.peaks[unit] / max_peak, min_scales[unit]});

  const float scale = std::max(std::ranges::max(scales), kMinScale);
  std::vector<UnitSource> sources;
  for (uint32_t unit = 0; unit < weights.rows; ++unit)
    sources.push_back({unit, scale / std::max(scales[unit], scale / kMaxGain)});
  replace_units(mlp, layer, sources);
  return scale;
}

}  // namespace edgefm::quantize
