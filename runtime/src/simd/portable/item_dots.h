// The dot products of a quantized query with kLanes int8 items, in plain C++. This file is the
// specification for every other item_dots.h.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

class ItemDots {
 public:
  // The number of item vectors that fit in registers, and so share each load of the query.
  static constexpr uint32_t kVectorsPerPass = 1;

  // Both functions receive QueryQuantization::offset; a back end applies it in either one.
  EDGEFM_INLINE void initialize(int32_t offset) {
    EDGEFM_UNROLL
    for (uint32_t& sum : sums_) sum = static_cast<uint32_t>(offset);
  }
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const {
    int32_t sums[kLanes];
    EDGEFM_UNROLL
    for (uint32_t lane = 0; lane < kLanes; ++lane) sums[lane] = static_cast<int32_t>(sums_[lane]);
    return widen_int32(sums);
  }

  // Adds one quad, or a whole run. `items` is at the first item's first quad.
  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    for (uint32_t q = 0; q < kCount; ++q, ++quad, items += kItemQuadBytes) {
      EDGEFM_UNROLL
      for (uint32_t lane = 0; lane < kLanes; ++lane) {
        add_quad(sums_[lane], items + size_t{format::kItemQuad} * lane, *quad);
      }
    }
  }

 private:
  // The sum is unsigned, so that overflow from a corrupt context is defined.
  static EDGEFM_INLINE void add_quad(uint32_t& sum, const uint8_t* bytes, const QueryQuad& quad) {
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < format::kItemQuad; ++i) {
      sum += static_cast<uint32_t>(bytes[i] * (i % 2 == 0 ? quad.even : quad.odd)[i / 2]);
    }
  }

  uint32_t sums_[kLanes];
};

}  // namespace edgefm::runtime::EDGEFM_ISA
