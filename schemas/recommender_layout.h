// The layout rules of the Recommender section that writer and reader share.
#pragma once

#include <cstdint>

#include "format.h"

namespace edgefm::format {

constexpr uint32_t kMaxRecommenderFactors = 256;
constexpr uint32_t kMaxTraits = 1U << 16U;

// The first row's shortened floats are loaded with the bytes before them.
constexpr uint32_t kSideVectorsPadding = 4;

// The numbers in a lower triangle of `rows` rows, which is also where the next row starts.
constexpr uint32_t count_triangle_elements(uint32_t rows) { return rows * (rows + 1) / 2; }

// Describes `RecommenderSide.vectors`. Offsets are relative to that array, not to the model's
// weights.
inline Table make_side_vectors_table(Precision precision, uint32_t factor_count) {
  return {kSideVectorsPadding + count_row_header_bytes(precision, factor_count),
          compute_row_stride(precision, factor_count),
          factor_count,
          0,
          precision,
          false,
          false,
          false};
}

}  // namespace edgefm::format
