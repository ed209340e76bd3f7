#include "quantize/quantize_layer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace edgefm::quantize {
namespace {

// Prevents overflow when a first-layer table is divided by the scale.
constexpr float kMinUnitScale = 0x1p-40F;
constexpr uint32_t kMaxFeedbackWidth = 32;

// Two weights that round to integers can exceed their exact sum by 1, so a sum of 127 ends within
// the format's 128. Weights of opposite signs cannot add up, since activations are unsigned.
float compute_pair_peak(const float* weights, uint32_t count) {
  float peak = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const float partner = (i ^ 1U) < count ? weights[i ^ 1U] : 0;
    peak = std::max({peak, std::abs(weights[i]), std::abs(weights[i] + partner)});
  }
  return peak;
}

// ReLU outputs are nonnegative, so much of a unit's error is their mean times the sum of its
// rounding errors. Reversing the rounding of the levels nearest to a tie cancels that sum.
void round_without_bias(std::vector<float>& levels) {
  std::vector<float> errors(levels.size());
  for (size_t i = 0; i < levels.size(); ++i) {
    errors[i] = levels[i] - std::rint(levels[i]);
    levels[i] -= errors[i];
  }
  const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
  const float step = total < 0 ? -1 : 1;
  std::vector<uint32_t> closest(levels.size());
  std::iota(closest.begin(), closest.end(), 0);
  const auto end = closest.begin() + std::lrint(std::abs(total));
  std::partial_sort(closest.begin(), end, closest.end(), [&](uint32_t a, uint32_t b) {
    return std::pair(errors[a] * step, a) > std::pair(errors[b] * step, b);
  });
  std::for_each(closest.begin(), end,
                [&](uint32_t i) { levels[i] = std::clamp(levels[i] + step, -127.0F, 127.0F); });
}

// Inputs that follow a ReLU have 7 bits, so their pairs of products need no bound.
float compute_peak(const float* weights, uint32_t count, bool follows_relu) {
  if (!follows_relu) return compute_pair_peak(weights, count);
  float peak = 0;
  for (uint32_t i = 0; i < count; ++i) peak = std::max(peak, std::abs(weights[i]));
  return peak;
}

}  // namespace

std::optional<ErrorFeedback> make_layer_feedback(const model::Matrix& sampled_inputs) {
  const uint32_t count = sampled_inputs.cols;
  if (count > kMaxFeedbackWidth) return std::nullopt;
  std::vector<double> moment(size_t{count} * count);
  for (uint32_t sample = 0; sample < sampled_inputs.rows; ++sample) {
    const float* const inputs = sampled_inputs.row(sample);
    double* element = moment.data();
    for (uint32_t i = 0; i < count; ++i) {
      for (uint32_t j = 0; j < count; ++j) *element++ += double{inputs[i]} * inputs[j];
    }
  }
  return ErrorFeedback(count, 1, moment);
}

std::optional<ErrorFeedback> make_table_feedback(const LoweredMlp& mlp) {
  const model::Matrix& first_outputs = mlp.sampled_outputs[0];
  if (mlp.first_layer_tables.empty() || first_outputs.cols > kMaxFeedbackWidth) return std::nullopt;
  // By sample: the derivatives of the MLP's term with respect to the first layer's sums.
  model::Matrix gradients(first_outputs.rows, first_outputs.cols);
  for (uint32_t sample = 0; sample < gradients.rows; ++sample) {
    std::vector<float> gradient = mlp.head;
    for (size_t layer = mlp.hidden.size(); layer-- > 1;) {
      const model::Matrix& weights = mlp.hidden[layer].weights;
      std::vector<float> earlier(weights.cols);
      for (uint32_t unit = 0; unit < weights.rows; ++unit) {
        if (!(mlp.sampled_outputs[layer].row(sample)[unit] > 0)) continue;
        for (uint32_t i = 0; i < weights.cols; ++i)
          earlier[i] += gradient[unit] * weights.row(unit)[i];
      }
      gradient = std::move(earlier);
    }
    for (uint32_t unit = 0; unit < gradients.cols; ++unit)
      gradients.row(sample)[unit] = first_outputs.row(sample)[unit] > 0 ? gradient[unit] : 0;
  }
  return make_layer_feedback(gradients);
}

std::vector<float> compute_unit_scales(const model::Matrix& weights,
                                       const std::vector<float>& other_peaks, LayerFormat stored_as,
                                       float default_scale) {
  std::vector<float> scales(weights.rows, default_scale);
  if (stored_as.precision == format::Precision::F32) return scales;
  for (uint32_t unit = 0; unit < weights.rows; ++unit) {
    const float peak =
        std::max(compute_peak(weights.row(unit), weights.cols, stored_as.follows_relu),
                 other_peaks.empty() ? 0 : other_peaks[unit]);
    if (peak > 0) scales[unit] = std::max(peak / 127, kMinUnitScale);
  }
  return scales;
}

std::vector<float> compute_unit_levels(const model::Matrix& weights, uint32_t unit, float scale,
                                       LayerFormat stored_as) {
  std::vector<float> levels(weights.row(unit), weights.row(unit) + weights.cols);
  if (stored_as.feedback != nullptr)
    return stored_as.feedback->round_factors(levels, {-127, 127}, {&scale, 1}).levels;
  for (float& level : levels) level /= scale;
  if (stored_as.precision == format::Precision::Int8 && stored_as.follows_relu)
    round_without_bias(levels);
  return levels;
}

}  // namespace edgefm::quantize
