#pragma once

#include "serialize/pack.h"

namespace edgefm::serialize {

// The same bytes as pack() gives, but it frees the model's tables as it goes, so that the weights
// are never in memory twice.
Image pack_consuming(model::FloatModel& model, const PackPlan& plan);

}  // namespace edgefm::serialize
