// An FM's or FFM's score as a dot product. Apart from terms that are the same for all items, it is
//
//   query vector . item vector + item bias
//
// An FM's vectors are the sums of each side's factors, and its item bias includes the pairs of item
// fields. An FFM's have one block for each query field and item field; its other pairs stay zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trainers/fm/interaction_set.h"
#include "trainers/fm/kernels.h"
#include "trainers/fm/sparse_gradient.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

enum class Side : uint8_t { kQuery, kItem };

// One for each thread.
class Towers {
 public:
  Towers(const WeightLayout& layout, const InteractionSet& set);

  // The number of floats in either side's vector.
  size_t width() const { return width_; }
  const TrainingKernels& kernels() const { return *kernels_; }

  // Adds the row's part to `vector`, and returns its bias. An item's row must be complete.
  float add_vector(Side side, const float* weights, const edgefm_row& row, float* vector);
  // The derivative of add_vector.
  void add_gradient(Side side, const float* weights, const edgefm_row& row,
                    const float* vector_gradient, float bias_gradient, SparseGradient& gradient);

  // Zeroes the factors of an FFM that no block holds.
  void zero_unused_factors(const InteractionSet& set, Weights& weights) const;

 private:
  // Offsets into `field_vectors_`.
  struct Block {
    size_t query_offset;
    size_t item_offset;
  };

  // Whether the side's vector is the plain sum of its factors, with no pairs of its own.
  bool is_plain_sum(Side side) const {
    return blocks_.empty() && (side == Side::kQuery || !has_item_features_);
  }
  float gather_field_vectors(const float* weights, const edgefm_row& row);

  const TrainingKernels* kernels_;
  const WeightLayout* layout_;
  KernelShape shape_;
  bool has_item_features_;
  std::vector<Block> blocks_;  // empty outside an FFM
  size_t width_;
  AlignedFloats field_vectors_;  // [field][layout.width]
  AlignedFloats field_sum_;
};

}  // namespace edgefm::fm
