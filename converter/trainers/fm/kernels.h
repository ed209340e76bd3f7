// Training's inner loops. They take plain views, because kernels.cpp is built once for each
// instruction set and may share no inline code with the rest.
//
// A row's entries are gathered into terms: value times factors, summed within a pooled field.
// The pairs and the MLP each give a score and a gradient in those terms, and every entry then
// takes its term's gradient back to its feature.
#pragma once

#include <cstddef>
#include <cstdint>

#include "edgefm/score.h"

namespace edgefm::fm {

// Padding is zero, has no gradient, and so stays zero.
constexpr uint32_t kWidthMultiple = 8;
constexpr uint32_t kFfmPartMultiple = 4;

constexpr size_t kFloatsPerLine = 16;  // of the cache

struct KernelShape {
  size_t width;     // of a feature's factors
  size_t ffm_part;  // the factors for each field; 0 outside an FFM
  size_t fields;
  size_t linear_start;  // in the weights, which start with the factors
  bool pooled;
};

struct TermView {
  const float* factors;  // in the weights themselves, where the value is 1
  size_t field;
};

struct EntryStep {
  const float* gradient;  // of the entry's term
  float weight_scale;
  float gradient_scale;
};

// One row's working memory. Each array has one element for each entry of the row.
struct RowPass {
  edgefm_row row;
  size_t term_count;
  TermView* terms;
  float* term_storage;  // [term][width]
  float* gradients;     // [term][width]
  EntryStep* steps;     // by entry
  float slope;          // of the loss at the score
  float scale;          // the loss's gradient in the terms is this times `gradients`
};

// AdaGrad's sums of squared gradients, and one occurrence's share of the L2 penalties.
struct FeatureState {
  float factor_squares;
  float linear_squares;
  float factor_decay;
  float linear_decay;
};

// Inverses of the learning rates.
struct InverseLearningRates {
  float factors;
  float linear;
};

// One dense layer over a batch: `input` is [rows][inputs], `output` [rows][outputs].
struct LayerView {
  ptrdiff_t rows;
  ptrdiff_t inputs;
  ptrdiff_t outputs;
  const float* weights;  // [outputs][inputs], and then the biases
  float* input;
  float* output;
};

struct TrainingKernels {
  // Returns the linear and pair terms' score, and leaves its gradient in pass.gradients.
  float (*score_row)(const KernelShape& shape, const float* weights, RowPass& pass);
  // The penalty is on the distance from `prior_weights`, or from zero if that is null.
  void (*step_row)(const KernelShape& shape, const RowPass& pass,
                   InverseLearningRates inverse_rates, FeatureState* states,
                   const float* prior_weights, float* weights);

  void (*forward_layer)(const LayerView& layer);
  // `layer.output` holds the output's gradient. `input_gradient` may be `layer.input`.
  void (*backward_layer)(const LayerView& layer, float* weight_gradient, float* input_gradient);
  // RMSProp, where `one_minus_decay` is the weight of the new squared gradient in `squares`.
  void (*step_dense)(ptrdiff_t size, const float* gradient, float rate, float one_minus_decay,
                     float* squares, float* weights);

  // Adds each entry's value times its factors to `vectors + field * field_stride`. Returns the
  // linear term.
  float (*gather_fields)(const KernelShape& shape, const float* weights, const edgefm_row& row,
                         size_t field_stride, float* vectors);
  // The transpose of gather_fields: adds to `gradient`, which has `width` + kWidthMultiple floats
  // for each id: the factors' gradients, and then the linear weight's.
  void (*scatter_fields)(const KernelShape& shape, const float* vector_gradients,
                         float linear_gradient, const edgefm_row& row, size_t field_stride,
                         float* gradient);
  // Replaces each score s with exp(s - maximum), and returns the maximum. `size` is a multiple of
  // kWidthMultiple.
  float (*exponentiate)(ptrdiff_t size, float* scores);
};

extern const TrainingKernels kBaselineTrainingKernels;
extern const TrainingKernels kAvx2TrainingKernels;  // x86-64 only

// The fastest kernels that this processor supports.
const TrainingKernels& select_training_kernels();

}  // namespace edgefm::fm
