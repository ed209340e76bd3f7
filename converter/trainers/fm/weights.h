// The weights during training. They are one array, so that copying and averaging are single loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <random>
#include <vector>

#include "base/aligned_bytes.h"
#include "base/platform.h"
#include "trainers/fm/kernels.h"
#include "trainers/fm/options.h"

namespace edgefm::fm {

// The order of the weights: all factors by feature, all linear weights, the bias, and then the
// MLP's layers.
struct WeightLayout {
  struct Dense {
    uint32_t inputs;
    uint32_t outputs;
    size_t start;  // of [outputs][inputs] weights, and then the biases

    size_t bias() const { return start + size_t{inputs} * outputs; }
  };

  WeightLayout(Architecture kind, uint32_t feature_count, uint32_t field_count, uint32_t k,
               const std::vector<uint32_t>& hidden);

  size_t factors(uint32_t feature) const { return size_t{feature} * width; }
  size_t linear(uint32_t feature) const { return factors(features) + feature; }
  size_t bias() const { return linear(features); }
  size_t mlp() const { return bias() + 1; }
  // The vectors of `stride` in a feature's factors.
  uint32_t parts() const { return architecture == Architecture::kFfm ? fields : 1; }

  Architecture architecture;
  uint32_t features;
  uint32_t fields;
  uint32_t factor_count;
  uint32_t stride;  // factor_count, padded
  uint32_t width;   // of a feature's factors: `stride`, or in an FFM that for each field, padded
  std::vector<Dense> layers;
  size_t size;  // the MLP's part is padded too
};

// Cache-line alignment minimizes the lines that a feature's factors span. It also fixes how Eigen
// splits a sum between vector and scalar code, which would otherwise depend on the address.
template <typename T>
struct CacheLineAllocator {
  using value_type = T;

  CacheLineAllocator() = default;
  template <typename Other>
  explicit CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    void* const bytes = ::operator new(count * sizeof(T), AlignedBytes::kAlignment);
    platform::prefer_huge_pages(bytes, count * sizeof(T));
    return static_cast<T*>(bytes);
  }
  void deallocate(T* values, size_t /*count*/) {
    ::operator delete(values, AlignedBytes::kAlignment);
  }
  bool operator==(const CacheLineAllocator& /*other*/) const { return true; }
};

using AlignedFloats = std::vector<float, CacheLineAllocator<float>>;
using Weights = AlignedFloats;

// Features whose count is 0 start at zero, so they do not affect scores.
Weights make_initial_weights(const WeightLayout& layout, const std::vector<uint32_t>& counts,
                             std::mt19937_64& random);

// Moves `average_weights` by `blend_factor` of the way to `current_weights`.
void update_average(float blend_factor, Weights& current_weights, Weights& average_weights);

}  // namespace edgefm::fm
