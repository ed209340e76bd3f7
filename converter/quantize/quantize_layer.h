// Quantizes the weights of an MLP layer, with one scale for each unit.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/matrix.h"
#include "quantize/error_feedback.h"
#include "quantize/lower_mlp.h"
#include "quantize/precision.h"

namespace edgefm::quantize {

struct LayerFormat {
  format::Precision precision;
  bool follows_relu;
  const ErrorFeedback* feedback = nullptr;  // for int8 weights that follow a ReLU
};

// For the weights of a layer with `sampled_inputs`, which has a row for each sample. Returns
// nothing for a wide layer, whose errors average out.
std::optional<ErrorFeedback> make_layer_feedback(const model::Matrix& sampled_inputs);

// The same for the rows of the first-layer tables. A small field's rounding errors are in nearly
// every score, so they do not average out. `mlp` has sampled outputs.
std::optional<ErrorFeedback> make_table_feedback(const LoweredMlp& mlp);

// The scale of each unit's weights. `other_peaks`, if not empty, are weights stored elsewhere
// that the scales should cover too. A unit whose weights are all zero gets `default_scale`.
std::vector<float> compute_unit_scales(const model::Matrix& weights,
                                       const std::vector<float>& other_peaks, LayerFormat stored_as,
                                       float default_scale = 1);

// The weights of `unit` divided by `scale`. Rounding them to nearest gives the stored values.
std::vector<float> compute_unit_levels(const model::Matrix& weights, uint32_t unit, float scale,
                                       LayerFormat stored_as);

}  // namespace edgefm::quantize
