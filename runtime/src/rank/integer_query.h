// The query vector quantized to integers, for integer dot products with an int8 catalogue. The sums
// are identical on every instruction set. The quantization error is about a tenth of the items'.
#pragma once

#include <cstdint>

#include "base/target.h"
#include "catalogue_layout.h"

namespace edgefm::runtime {

constexpr int32_t kHighDigit = 32;

// A run is an aligned group of this many quads. Over the first two, or the last two, values of each
// quad, the high or low digits of one sign sum to at most 128, so their products with unsigned
// bytes accumulate in 16 bits.
constexpr uint32_t kQueryRun = 4;

// Four numbers, in the forms that each instruction set multiplies fastest.
struct __attribute__((may_alias, aligned(4))) QueryQuad {
#ifdef EDGEFM_TARGET_HELIUM
  int32_t steps[4];  // each value, less 256 times the previous one
#else
  int8_t high[4];  // a quantized value is kHighDigit * high + low
  int8_t low[4];
  int16_t even[2];  // values 0 and 2
  int16_t odd[2];   // values 1 and 3
#endif
};

// The quads of one item lie this far apart.
constexpr uint32_t kItemQuadBytes = format::kItemQuad * format::kBlock;

struct QueryQuantization {
  float scale;     // the float value of the integer 1
  int32_t offset;  // added to a dot product to cancel the items' zero point, kItemZero
};

// Returns the offset with which kHighDigit times the dot product of the high digits is at least the
// whole dot product, for any item.
int32_t compute_coarse_offset(const QueryQuad* query, uint32_t quads);

constexpr uint32_t count_query_quads(uint32_t width) {
  return (width + format::kItemQuad - 1) / format::kItemQuad;
}

// Returns the smallest scale with which the quantized query meets the limits of a run.
float compute_query_scale(const float* query, uint32_t quads);

// Replaces finite floats with their QueryQuads. `scale` is from compute_query_scale.
QueryQuantization quantize_query(float* query, uint32_t quads, float scale);

}  // namespace edgefm::runtime
