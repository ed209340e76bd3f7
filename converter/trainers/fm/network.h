// The forward and backward pass of FM, FFM and DeepFM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "trainers/fm/examples.h"
#include "trainers/fm/kernels.h"
#include "trainers/fm/mlp_pass.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

KernelShape make_kernel_shape(const WeightLayout& layout, bool pooled);

class Network {
 public:
  // `kernels`, `layout` and `examples` must outlive it.
  Network(const TrainingKernels& kernels, const WeightLayout& layout, const Examples& examples,
          float dropout = 0, uint64_t seed = 0);

  const TrainingKernels& kernels() const { return *kernels_; }
  const KernelShape& shape() const { return shape_; }
  // The maximum number of rows in a pass.
  size_t batch_size() const { return batch_size_; }

  // Computes the raw scores of the `count` row indices in `rows`.
  void forward(const float* weights, const uint32_t* rows, size_t count, float* scores);
  // Follows forward(), given the loss's slope at each score.
  void backward(const float* weights, const float* slopes);

  // The gradients, from backward() until the next pass.
  size_t row_count() const { return row_count_; }
  const RowPass& pass(size_t row) const { return passes_[row].view; }
  const MlpPass* mlp() const { return mlp_ ? &*mlp_ : nullptr; }

 private:
  struct PassStorage {
    void reserve_entries(size_t entries, size_t width);

    RowPass view{};
    std::vector<TermView> terms;
    std::vector<EntryStep> steps;
    AlignedFloats floats;
  };

  const TrainingKernels* kernels_;
  const Examples* examples_;
  KernelShape shape_;
  size_t bias_;  // its index in the weights
  size_t batch_size_;
  size_t row_count_ = 0;
  std::vector<PassStorage> passes_;
  std::optional<MlpPass> mlp_;
};

}  // namespace edgefm::fm
