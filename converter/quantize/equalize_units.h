// Prepares a ReLU network for the runtime's integer layers, which have one scale for all units.
#pragma once

#include "quantize/fixed_point_plan.h"
#include "quantize/order_units.h"

namespace edgefm::quantize {

// Multiplies each unit of hidden layer `layer` by a gain, so that one scale suits all their int8
// weights, and divides the unit's outgoing weights by it. Returns that scale. Call it for each
// layer in turn. The first layer's sums are then sure to fit 32 bits.
float equalize_units(LoweredMlp& mlp, size_t layer, const LayerActivity& activity,
                     const FixedPointPlan& embeddings);

}  // namespace edgefm::quantize
