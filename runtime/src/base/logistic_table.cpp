#include "base/logistic_table.h"

namespace edgefm::runtime {
namespace {

constexpr LogisticTable make_logistic_table() {
  constexpr double kStep = 1.0 / LogisticTable::kSegmentsPerUnit;
  double growth = 1;  // e to the kStep
  for (int term = 20; term > 0; --term) growth = 1 + growth * kStep / term;
  double odds = 1;
  for (uint32_t i = 0; i < LogisticTable::kCenterSegment; ++i) odds /= growth;

  LogisticTable table{};
  for (auto& segment : table.segments) {
    const double p = odds / (1 + odds);
    const double slope = p * (1 - p);
    const double quartic = slope * (1 - 2 * p) * (1 - 12 * slope) / 24;
    // The Taylor series, with the quartic term replaced by its minimax quadratic on the segment.
    constexpr double kHalfStepSquared = kStep * kStep / 4;
    segment[0] = static_cast<float>(p - quartic * kHalfStepSquared * kHalfStepSquared / 8);
    segment[1] = static_cast<float>(slope);
    segment[2] = static_cast<float>(slope * (1 - 2 * p) / 2 + quartic * kHalfStepSquared);
    segment[3] = static_cast<float>(slope * (1 - 6 * slope) / 6);
    odds *= growth;
  }
  return table;
}

}  // namespace

constexpr LogisticTable kLogisticTable = make_logistic_table();

}  // namespace edgefm::runtime
