// Loads stored values of any precision as float vectors.
#pragma once

#include <type_traits>

#include "base/build_config.h"
#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

using format::Precision;

template <Precision kPrecision>
using PrecisionTag = std::integral_constant<Precision, kPrecision>;

// Calls `body` with a PrecisionTag. Only enabled precisions are instantiated; edgefm_open rejects
// the others.
template <typename Body>
EDGEFM_INLINE auto with_precision(Precision precision, Body&& body) {
  if constexpr (is_part_enabled(EDGEFM_PART_INT8)) {
    if (precision == Precision::Int8) return body(PrecisionTag<Precision::Int8>());
  }
  if constexpr (is_part_enabled(EDGEFM_PART_F32)) {
    if (precision == Precision::F32) return body(PrecisionTag<Precision::F32>());
  }
  if constexpr (is_part_enabled(EDGEFM_PART_INT4)) {
    if (precision == Precision::Int4) return body(PrecisionTag<Precision::Int4>());
  }
  if constexpr (is_part_enabled(EDGEFM_PART_F16)) {
    if (precision == Precision::F16) return body(PrecisionTag<Precision::F16>());
  }
  __builtin_unreachable();
}

// Loads kLanes unscaled values from index `first`, a multiple of 4. Lanes past the end of the row
// contain unrelated bytes, and must be masked before use.
template <Precision kPrecision>
EDGEFM_INLINE Floats load_stored(const uint8_t* row, size_t first) {
  if constexpr (kPrecision == Precision::F32) return load_floats(row + 4 * first);
  if constexpr (kPrecision == Precision::F16) return widen_f16(row + 2 * first);
#ifdef EDGEFM_HAS_QUARTERS
  if (kPrecision == Precision::Int8 && __builtin_constant_p(first))
    return widen_quarter(row + first / 16 * 16, first % 16);
#endif
  if constexpr (kPrecision == Precision::Int8) return widen_int8(row + first);
  return widen_int4(row + first / 2);
}

EDGEFM_INLINE Floats load_stored(Precision precision, const uint8_t* row, size_t first) {
  Floats result;
  with_precision(precision,
                 [&](auto tag) EDGEFM_INLINE_LAMBDA { result = load_stored<tag>(row, first); });
  return result;
}

// Returns clamp(width - first, 0, kLanes).
EDGEFM_INLINE uint32_t count_valid_lanes(uint32_t width, uint32_t first) {
  return width <= first ? 0 : width - first < kLanes ? width - first : kLanes;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
