#include "evaluate/input_scale.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

#include "io/line_reader.h"

namespace edgefm::evaluate {
namespace {

// Root-mean-square sizes are over the features whose weights are not all zero.
struct WeightMagnitudes {
  double max_linear = 0;
  double typical_linear = 0;
  double typical_squared_norm = 0;  // of a factor vector
  double typical_pair = 0;          // the dot product of two independent factor vectors
};

double compute_mean_squared_norm(const model::Matrix& table) {
  double sum = 0;
  uint32_t nonzero_count = 0;
  for (uint32_t row = 0; row < table.rows; ++row) {
    double squared_norm = 0;
    for (const double weight : std::span(table.row(row), table.cols))
      squared_norm += weight * weight;
    sum += squared_norm;
    nonzero_count += squared_norm > 0 ? 1 : 0;
  }
  return sum / std::max(nonzero_count, 1U);
}

WeightMagnitudes measure_weights(const model::FloatModel& model, const model::Matrix& factors) {
  WeightMagnitudes magnitudes;
  if (const std::optional<uint32_t> linear = model.fields[0].linear) {
    for (const double weight : model.tables[*linear].values) {
      magnitudes.max_linear = std::max(magnitudes.max_linear, std::abs(weight));
    }
    magnitudes.typical_linear = std::sqrt(compute_mean_squared_norm(model.tables[*linear]));
  }
  magnitudes.typical_squared_norm =
      compute_mean_squared_norm(factors) / std::max(model.ffm_fields, 1U);
  magnitudes.typical_pair = magnitudes.typical_squared_norm / std::sqrt(model::factor_count(model));
  return magnitudes;
}

// The limits beyond which weights count as evidence of unscaled inputs.
struct EvidenceLimits {
  double bias_logit;
  double bias_deviations;  // for a regression, in deviations of the score of a one-hot row
  double linear_weight;
  double pair_weight;  // below this, the pair terms are taken to be untrained
};

// A model of few features probably takes columns of numbers, and float32 costs it few bytes.
EvidenceLimits select_limits(uint32_t feature_count) {
  if (feature_count <= 32) return {0.5, 0.5, 0, 0};
  return {feature_count <= 128 ? 4.0 : 15.0, 20, 10, 0.01};
}

// Whether values of 1 are too small to bring the score from the bias to a plausible prediction.
bool is_bias_implausible(const model::FloatModel& model, const WeightMagnitudes& magnitudes,
                         const EvidenceLimits& limits) {
  if (model.link != format::Link::Identity) return std::abs(model.bias) > limits.bias_logit;
  // Over a row of 10 entries, which has 45 pairs.
  const double deviation = std::sqrt(10 * std::pow(magnitudes.typical_linear, 2) +
                                     45 * std::pow(magnitudes.typical_pair, 2));
  const double max_offset = limits.bias_deviations * deviation;
  if (!model.clamp) return std::abs(model.bias) > max_offset;
  // The clamp bounds the predictions, so less margin is needed.
  return model.bias < model.clamp->low - max_offset / 4 ||
         model.bias > model.clamp->high + max_offset / 4;
}

// A model with global ids does not record which features are one-hot.
std::optional<std::string> find_weight_evidence(const model::FloatModel& model) {
  // A linear weight that cancels pair terms is about the pair weight times the input value.
  constexpr double kMinCancelingRatio = 30;

  const model::Field& features = model.fields[0];
  // A model that normalizes its rows is insensitive to their scale.
  if (!features.factors || model.pair_norm_power != 0) return std::nullopt;
  const WeightMagnitudes magnitudes = measure_weights(model, model.tables[*features.factors]);
  if (magnitudes.typical_pair == 0) return std::nullopt;
  const EvidenceLimits limits = select_limits(features.size);
  if (is_bias_implausible(model, magnitudes, limits)) {
    return std::format("the bias is {:.3g}", model.bias);
  }
  if (magnitudes.typical_pair > limits.pair_weight &&
      magnitudes.max_linear >
          std::max(limits.linear_weight, kMinCancelingRatio * magnitudes.typical_squared_norm)) {
    return std::format("a linear weight of {:.3g} far exceeds the factors", magnitudes.max_linear);
  }
  // Gradient descent on large values needs steps so small that the linear weights barely move.
  if (magnitudes.max_linear > 0 && magnitudes.max_linear < magnitudes.typical_pair / 4) {
    return std::format("no linear weight exceeds {:.3g}", magnitudes.max_linear);
  }
  return std::nullopt;
}

}  // namespace

InputRanges::InputRanges(const model::FloatModel& model) : model_(&model) {
  for (const model::FeatureStatistics& feature : model.training_statistics.features) {
    const uint32_t field = model.id_space == format::IdSpace::Global ? 0 : feature.field;
    recorded_[{field, feature.id}] = {feature.low, feature.high};
  }
}

std::optional<ValueRange> InputRanges::find_range(uint32_t field, uint32_t id) const {
  // Of a standardized column, in standard deviations.
  constexpr ValueRange kScaledRange{-2.5F, 2.5F};
  if (model_->id_space == format::IdSpace::Global) field = 0;
  if (const auto found = recorded_.find({field, id}); found != recorded_.end())
    return found->second;
  const model::Encoder& encoder = model_->fields[field].encoder;
  if (encoder.kind != format::EncoderKind::Scale) return std::nullopt;
  const auto [low, high] = encoder.clip.value_or(model::Encoder::kNoClip);
  const ValueRange clip{static_cast<float>(low), static_cast<float>(high)};
  if (std::isfinite(clip.high - clip.low)) return clip;
  const bool is_rescaled = encoder.log_transform || std::abs(encoder.scales[id]) != 1;
  return is_rescaled ? std::optional(kScaledRange) : std::nullopt;
}

std::optional<UnscaledInputs> detect_unscaled_inputs(const model::FloatModel& model) {
  if (model.id_space == format::IdSpace::Global) {
    if (model.training_statistics.mean_row_length > 0) return std::nullopt;
    return find_weight_evidence(model).transform(
        [](const std::string& evidence) { return UnscaledInputs{evidence, true}; });
  }
  const InputRanges ranges(model);
  std::optional<UnscaledInputs> unscaled;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    if (field.kind != format::FieldKind::Dense || (!field.factors && model.mlp.layers.empty()))
      continue;
    for (uint32_t column = 0; column < field.size; ++column) {
      if (ranges.find_range(index, column)) continue;
      unscaled = {std::format("the dense field {} has no scaler", quote_excerpt(field.name)),
                  field.factors.has_value()};
      if (unscaled->affects_pairs) return unscaled;
    }
  }
  return unscaled;
}

bool has_numeric_inputs(const model::FloatModel& model) {
  const auto is_dense = [](const model::Field& field) {
    return field.kind == format::FieldKind::Dense;
  };
  return !model.training_statistics.features.empty() || std::ranges::any_of(model.fields, is_dense);
}

}  // namespace edgefm::evaluate
