// The rows of the unrolled FFM kernel, with their scales and the sum of their linear weights.
// Integer rows are fixed-point.
#pragma once

#include <type_traits>

#include "kernels/common/stored_values.h"

namespace edgefm::runtime::EDGEFM_ISA {

#ifdef EDGEFM_TARGET_X86_64

// A broadcast from memory is free, so each tile reads its scales from the rows.
template <Precision kPrecision, uint32_t kMaxRows>
class RowHeaders {
 public:
  EDGEFM_INLINE Floats splat_scale(size_t field) const {
    const uint8_t* const twice[2] = {rows[field], rows[field]};
    return kFixedPoint ? spread_multipliers(twice)
                       : splat(format::load_row_scale(kPrecision, rows[field]));
  }
  EDGEFM_INLINE Floats spread_scales(size_t first) const {
    if constexpr (kFixedPoint) return spread_multipliers(rows + first);
    const float scales[2] = {format::load_row_scale(kPrecision, rows[first]),
                             format::load_row_scale(kPrecision, rows[first + 1])};
    return spread_quads(scales);
  }
  EDGEFM_INLINE Floats repeat_scales(size_t first) const {
    return repeat_multipliers(rows + first);
  }

  // Returns lanes whose sum is `bias` plus `gain` times the sum of the linear weights.
  EDGEFM_INLINE Floats compute_linear_lanes(float gain, float bias) const {
    return splat(mul_add(static_cast<float>(linear_), gain, bias) * (1.0F / kLanes));
  }

  EDGEFM_INLINE void add_header(size_t index, const uint8_t* row) {
    if constexpr (kFixedPoint) {
      linear_ += format::load_fixed_point_linear(row);
    } else {
      linear_ = index == 0 ? format::load_row_linear(row) : linear_ + format::load_row_linear(row);
    }
  }

  const uint8_t* rows[kMaxRows];

 private:
  static constexpr bool kFixedPoint = format::get_traits(kPrecision).is_integer;

  std::conditional_t<kFixedPoint, int32_t, float> linear_ = 0;
};

#else

// The same for int8 rows and four lanes. NEON multiplies by a lane for free, so the headers of four
// rows share a vector.
template <Precision kPrecision, uint32_t kMaxRows>
class RowHeaders {
  static_assert(kPrecision == Precision::Int8 && kLanes == 4 && kMaxRows == 16);

 public:
  EDGEFM_INLINE Floats splat_scale(size_t field) const {
    return splat(repeat_scales(field)[field % 4]);
  }
  EDGEFM_INLINE Floats spread_scales(size_t first) const { return splat_scale(first); }
  EDGEFM_INLINE Floats repeat_scales(size_t first) const {
    return to_floats(headers_[first / 4] << 16 >> 16);
  }

  EDGEFM_INLINE Floats compute_linear_lanes(float gain, float bias) const {
    const IntVector linear =
        (headers_[0] >> 16) + (headers_[1] >> 16) + (headers_[2] >> 16) + (headers_[3] >> 16);
    return mul_add(to_floats(linear), splat(gain), splat(bias * (1.0F / kLanes)));
  }

  EDGEFM_INLINE void add_header(size_t index, const uint8_t* row) {
    headers_[index / 4][index % 4] = format::load_fixed_point_header(row);
  }

  const uint8_t* rows[kMaxRows];

 private:
  IntVector headers_[kMaxRows / 4] = {};
};

#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
