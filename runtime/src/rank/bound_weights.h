// The context's side of the score bounds that schemas/catalogue.fbs describes.
#pragma once

#include "rank/context.h"

namespace edgefm::runtime {

// `context` has its partial score, float query and attribute terms. Quantization changes no element
// of the query by more than half of `query_scale`. Returns zeros if a score might overflow, since
// only a full scan then detects the overflow.
BoundWeights compute_bound_weights(const ModelState& model, const format::ScoreBounds& bounds,
                                   const Context& context, float query_scale);

}  // namespace edgefm::runtime
