// Ranks tables by the quantization error that a wider precision would remove.
#pragma once

#include <cstdint>
#include <vector>

#include "evaluate/drift.h"
#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::convert {

// Storing one table, or the hidden layers, at the next wider precision.
struct PrecisionPromotion {
  std::vector<uint32_t> fields;  // those that share the table; none for the hidden layers
  uint64_t bytes = 0;            // that it adds
  double error = 0;              // the squared drift that it removes, in a unit common to all
};

// The promotions that `plan` permits, by descending error reduction per byte. Nothing is packed: it
// rounds one table (or one group, if there are many) at a time, only in the table rows that a
// subset of the evaluator's rows reads, and then restores them.
std::vector<PrecisionPromotion> rank_promotions(model::FloatModel& model,
                                                const serialize::PackPlan& plan,
                                                const evaluate::DriftEvaluator& evaluator);

void apply_promotion(const PrecisionPromotion& promotion, serialize::PackPlan& plan);

inline format::Precision get_wider_precision(format::Precision precision) {
  return static_cast<format::Precision>(static_cast<int>(precision) - 1);
}

}  // namespace edgefm::convert
