// The sum of fixed-point embedding rows, in plain C++. This file is the specification for every
// other row_sums.h.
#pragma once

#include "simd/common/wide_integers.h"
#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Factors in a vector of RowSums, and the vectors that fit in registers.
constexpr uint32_t kSumLanes = 8;
constexpr uint32_t kMaxSumVectors = 1;

// Sums kVectors * kSumLanes factors of at most FixedPointUnits::max_entry_count rows, so a back end
// may keep 16 bits of each sum. `width` counts the factors from the first of those to the row's
// end.
template <format::Precision kPrecision, uint32_t kVectors>
class RowSums {
 public:
  // Adds the numbers at `factors`, which lie in `row`, times that row's multiplier.
  EDGEFM_INLINE void add(const uint8_t* factors, const uint8_t* row) {
    const auto multiplier = static_cast<uint32_t>(int32_t{format::load_row_multiplier(row)});
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kFactors; ++i) {
      const int32_t factor = kPrecision == format::Precision::Int8
                                 ? format::load<int8_t>(factors + i)
                                 : format::load_nibble(factors, i);
      sums_[i] += multiplier * static_cast<uint32_t>(factor);
    }
  }

  // With EDGEFM_SPECIALIZE, this returns Floats whose lanes add up to the result.
  EDGEFM_INLINE float sum_squares(uint32_t width) const {
    uint64_t squares = 0;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kFactors; ++i) {
      if (i % 4 == 0 && i >= width) break;
      squares += static_cast<uint32_t>(sums_[i] * sums_[i]);
    }
    return convert_to_float(squares);
  }

  // Adds each sum to one of `totals`, in an order that is the same for every call.
  EDGEFM_INLINE void add_to(int32_t* totals, uint32_t width) const {
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kFactors; ++i) {
      if (i % 4 == 0 && i >= width) break;
      totals[i] += static_cast<int16_t>(sums_[i]);
    }
  }

 private:
  static constexpr uint32_t kFactors = kVectors * kSumLanes;

  uint32_t sums_[kFactors] = {};  // unsigned, so that overflow in a malformed model is defined
};

}  // namespace edgefm::runtime::EDGEFM_ISA
