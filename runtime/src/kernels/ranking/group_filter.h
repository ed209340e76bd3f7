// Skips the groups of items whose score bound is below the threshold.
#pragma once

#include "kernels/ranking/lane_masks.h"
#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime::EDGEFM_ISA {

class GroupFilter {
 public:
  EDGEFM_INLINE GroupFilter(const RankJob& job, const CatalogueView& items)
      : weights_(job.context.header->bound_weights),
        maxima_(weights_.is_valid() ? items.group_maxima : nullptr) {}

  EDGEFM_INLINE bool is_enabled() const { return maxima_ != nullptr; }

  // Returns the first position in [position, end) whose group may have a score of at least
  // `threshold`, or `end`. Successive calls must not decrease `position`.
  EDGEFM_INLINE uint32_t find_candidate(uint32_t position, uint32_t end, float threshold) {
    if (!is_enabled()) return position;
    while (position < end) {
      if (position >= bounds_end_) position = compute_bounds(position, end, threshold);
      const uint32_t group = position / format::kGroupItems;
      if (position >= end || !(bounds_[group % kLanes] < threshold)) break;
      position = (group + 1) * format::kGroupItems;
    }
    return position < end ? position : end;
  }

 private:
  static constexpr uint32_t kVectorItems = kLanes * format::kGroupItems;

  // Skips whole vectors of groups, and stores the bounds of the first that cannot be skipped.
  __attribute__((noinline)) uint32_t compute_bounds(uint32_t position, uint32_t end,
                                                    float threshold) {
    for (uint32_t group = position / kVectorItems * kLanes; position < end;
         group += kLanes, position = group * format::kGroupItems) {
      const float* const maxima = maxima_ + format::compute_group_maximum_index(group, 0);
      Floats bounds = splat(weights_.offset);
#ifdef EDGEFM_SPECIALIZE
      EDGEFM_UNROLL
#endif
      for (size_t row = 0; row < format::kGroupMaximumCount; ++row) {
        bounds = mul_add(load_floats(maxima + row * format::kBlock), splat(weights_.weights[row]),
                         bounds);
      }
      if (are_all_below(bounds, threshold)) continue;
      store_floats(bounds_, bounds);
      bounds_end_ = (group + kLanes) * format::kGroupItems;
      break;
    }
    return position;
  }

  const BoundWeights& weights_;
  const float* maxima_;
  uint32_t bounds_end_ = 0;  // the position after the groups of `bounds_`
  float bounds_[kLanes];     // NOLINT(cppcoreguidelines-pro-type-member-init)
};

}  // namespace edgefm::runtime::EDGEFM_ISA
