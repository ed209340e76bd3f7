// Sums a one-hot context of an FM with folded fixed-point int8 rows in integers. Its own terms
// follow from the same sums, as in fm/fm_fixed_point.h.
#pragma once

#include "kernels/fm/fm_fixed_point.h"
#include "rank/context.h"

namespace edgefm::runtime::EDGEFM_ISA {

EDGEFM_INLINE bool has_fixed_point_context(const ModelState& model, const edgefm_row& row) {
  const format::Table& table = model.fields->rows();
  return is_part_enabled(EDGEFM_PART_FM) && is_part_enabled(EDGEFM_PART_INT8) &&
         model.family == KernelFamily::kFm && model.uniform &&
         (model.parts & EDGEFM_PART_MIXED) == 0 && table.precision() == Precision::Int8 &&
         table.fixed_point() && table.folded() && table.width() != 0 && !model.is_normalized() &&
         row.count <= kMaxFixedPointEntries && has_unit_values(row);
}

// Writes the sums, padded to kBlock, and returns the linear and pair terms.
inline float sum_fixed_point_context(const ModelState& model, const edgefm_row& row, float* sums) {
  constexpr uint32_t kFactors = std::min(kMaxTableUnits, format::kBlock);
  const format::Table& table = model.fields->rows();
  const uint32_t width = table.width();
  const size_t stride = table.stride();
  const format::FixedPointUnits& units = format::get_fixed_point_units(model.weights, table);
  Floats squares = splat(0);
  int32_t linear = 0;
  for (uint32_t first = 0; first < width; first += kFactors) {
    IntVector totals[kFactors / kIntLanes];
    EDGEFM_UNROLL
    for (IntVector& total : totals) total = IntVector{};
    linear = 0;
    for (uint32_t i = 0; i != row.count; ++i) {
      const format::Field* const field = find_field_descriptor(model, get_entry_field(row, i));
      if (EDGEFM_UNLIKELY(field == nullptr)) continue;
      const uint32_t id = resolve_id(*field, row.ids[i]);
      if (EDGEFM_UNLIKELY(id == format::kNone)) continue;
      const uint8_t* const stored = model.weights + field->rows().offset() + id * stride;
      linear += format::load_fixed_point_linear(stored);
      add_scaled_bytes(totals, stored + first,
                       static_cast<uint16_t>(format::load_row_multiplier(stored)));
    }
    alignas(IntVector) int32_t lanes[kFactors];
    EDGEFM_UNROLL
    for (size_t v = 0; v < kFactors / kIntLanes; ++v) store_ints(lanes + v * kIntLanes, totals[v]);
    for (uint32_t d = 0; d < kFactors && first + d < width; d += kLanes) {
      Floats vector = mul(widen_int32(lanes + d), splat(units.factor));
      if (first + d + kLanes > width) vector = keep_first_lanes(vector, width - first - d);
      store_floats(sums + first + d, vector);
      squares = mul_add(vector, vector, squares);
    }
  }
  return mul_add(sum(squares), 0.5F, static_cast<float>(linear) * units.linear);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
