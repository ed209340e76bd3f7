// The vector primitives in plain C++. This file is the specification for every other back end.
#pragma once

#define EIGEN_DONT_VECTORIZE

#include <cstdint>

namespace edgefm::runtime::EDGEFM_ISA {

// Floats in a vector: 4, 8 or 16.
constexpr uint32_t kLanes = 4;
// Vectors of factors that the FM kernel holds in registers at once.
constexpr uint32_t kMaxVectors = 4;
// Rows of a batch that share one pass over a layer's weights.
constexpr uint32_t kTileRows = 1;
// Whether to compile the batch and fast-path kernels, at a cost in code size. Such a back end also
// defines EDGEFM_SPECIALIZE, and the primitives that ffm_tiles.h and mlp.h list.
constexpr bool kSpecialize = false;

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/eigen_floats.h"

namespace edgefm::runtime::EDGEFM_ISA {

// a * b + c. The scalar and vector overloads must both be fused, or both unfused.
EDGEFM_INLINE Floats mul_add(const Floats& a, const Floats& b, const Floats& c) {
  return a * b + c;
}
EDGEFM_INLINE float mul_add(float a, float b, float c) { return a * b + c; }

// kLanes stored numbers, from any address.
template <format::Precision kPrecision>
EDGEFM_INLINE Floats widen(const uint8_t* from) {
  const auto at = [from](uint32_t lane) {
    return format::load_stored_factor(kPrecision, from, lane);
  };
  return Floats{at(0), at(1), at(2), at(3)};
}
EDGEFM_INLINE Floats widen_f16(const uint8_t* from) { return widen<format::Precision::F16>(from); }
EDGEFM_INLINE Floats widen_int8(const uint8_t* from) {
  return widen<format::Precision::Int8>(from);
}
EDGEFM_INLINE Floats widen_int4(const uint8_t* from) {
  return widen<format::Precision::Int4>(from);
}

// The dot product of the signed bytes of two words.
EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  int32_t total = 0;
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    total += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  }
  return total;
}

// Truncates kLanes values in [0, 256) to bytes. After an overflow
// the values and their bytes are arbitrary.
EDGEFM_INLINE void store_quantized(uint8_t* to, const Floats& activations) {
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const float level = activations[lane];
    to[lane] = level >= 0 && level < 256 ? static_cast<uint8_t>(level) : 0;
  }
}

EDGEFM_INLINE Floats widen_int32(const int32_t* from) {
  return as_floats(Eigen::Map<const Eigen::Array<int32_t, kLanes, 1>>(from).cast<float>());
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/portable/ffm_entries.h"
#include "simd/portable/item_dots.h"
#include "simd/portable/layer_dots.h"
#include "simd/portable/row_sums.h"
