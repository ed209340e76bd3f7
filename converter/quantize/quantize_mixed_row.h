// Quantizes one row of a mixed-width table. `factors` has `table.width()` elements, in stored
// order.
#pragma once

#include <cstdint>

#include "mixed_rows.h"
#include "quantize/calibration.h"
#include "quantize/fixed_point_plan.h"

namespace edgefm::quantize {

// Writes format::count_mixed_row_bytes() bytes at `row`, unless that is null. Returns the expected
// square of the row's error in a raw score.
float quantize_mixed_row(const format::Table& table, const FixedPointPlan& plan,
                         const float* factors, float linear, RowStatistics statistics,
                         uint32_t code, uint8_t* row);

}  // namespace edgefm::quantize
