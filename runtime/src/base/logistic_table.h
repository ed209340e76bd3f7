// The logistic function as piecewise cubics with a relative error under 1e-7, for back ends where a
// short dependency chain justifies 4 KB.
#pragma once

#include <cstdint>

#include "base/strict_float.h"

namespace edgefm::runtime {

struct LogisticTable {
  static constexpr uint32_t kSegmentsPerUnit = 8;
  static constexpr uint32_t kCenterSegment = 16 * kSegmentsPerUnit;  // the segment centered on 0
  static constexpr uint32_t kSegmentCount = 2 * kCenterSegment + 1;

  // Coefficients, in ascending powers of the distance from the segment's center.
  alignas(16) float segments[kSegmentCount][4];
};

// As a pragma, because MinGW warns about the attribute.
#pragma GCC visibility push(hidden)
extern const LogisticTable kLogisticTable;  // NOLINT
#pragma GCC visibility pop

}  // namespace edgefm::runtime
