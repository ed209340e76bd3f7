// The gradient of one batch. It stores only the batch's features, so that it stays in the cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trainers/fm/weights.h"

namespace edgefm::fm {

class SparseGradient {
 public:
  explicit SparseGradient(const WeightLayout& layout)
      : stride_(layout.width + kWidthMultiple), slots_(layout.features, kNoSlot) {}

  // In the order of their first use.
  std::span<const uint32_t> get_features() const { return features_; }
  bool has_feature(uint32_t feature) const { return slots_[feature] != kNoSlot; }
  // For a feature that it has: the factors' gradients, and then the linear weight's.
  float* get_values(uint32_t feature) { return &values_[slots_[feature] * stride_]; }
  // As TrainingKernels::scatter_fields takes them, with slots as the ids.
  float* get_all_values() { return values_.data(); }

  // Adds the row's features, and returns the row with their slots as its ids. It is valid until the
  // next call.
  edgefm_row assign_slots(edgefm_row row) {
    if (row_slots_.size() < row.count) row_slots_.resize(row.count);
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      uint32_t& slot = slots_[row.ids[entry]];
      if (slot == kNoSlot) {
        slot = static_cast<uint32_t>(features_.size());
        features_.push_back(row.ids[entry]);
      }
      row_slots_[entry] = slot;
    }
    if (values_.size() < features_.size() * stride_) values_.resize(2 * features_.size() * stride_);
    row.ids = row_slots_.data();
    return row;
  }

  void clear() {
    std::fill_n(values_.begin(), features_.size() * stride_, 0.0F);
    for (const uint32_t feature : features_) slots_[feature] = kNoSlot;
    features_.clear();
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  size_t stride_;
  std::vector<uint32_t> slots_;     // by feature
  std::vector<uint32_t> features_;  // by slot
  AlignedFloats values_;            // [slot][stride_]
  std::vector<uint32_t> row_slots_;
};

}  // namespace edgefm::fm
