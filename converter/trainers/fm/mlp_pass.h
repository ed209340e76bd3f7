// DeepFM's MLP, forward and backward, over a batch of rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "trainers/fm/kernels.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

class MlpPass {
 public:
  // `dropout` is the fraction of hidden units dropped for each row. `kernels` and `layout` must
  // outlive this.
  MlpPass(const TrainingKernels& kernels, const WeightLayout& layout, size_t max_rows,
          float dropout, uint64_t seed);

  // Before forward(): sums a row's terms by field.
  void set_input(size_t row, const RowPass& pass);
  // Adds each row's output to its score.
  void forward(const float* weights, size_t rows, float* scores);
  // Takes the loss's slope at each row's score.
  void backward(const float* weights, size_t rows, const float* slopes);
  // After backward(): adds the MLP's part to the gradients of a row's terms.
  void add_input_gradient(size_t row, RowPass& pass);

  // Summed over the batch, for the weights from layout.mlp() on.
  const AlignedFloats& gradient() const { return gradient_; }

 private:
  float* input(size_t row) { return &activations_.front()[row * layout_->layers.front().inputs]; }
  LayerView view(size_t index, const float* weights, size_t rows);

  const TrainingKernels* kernels_;
  const WeightLayout* layout_;
  std::vector<AlignedFloats> activations_;  // the input of each layer, then the output
  AlignedFloats gradient_;
  AlignedFloats scratch_;
  // Multipliers of 0 and 1 / (1 - dropout). A row's mask is a slice at a random offset.
  AlignedFloats masks_;
  float kept_scale_;
  std::mt19937_64 random_;
};

}  // namespace edgefm::fm
