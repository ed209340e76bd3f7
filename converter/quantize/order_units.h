// Orders the units of a ReLU network so that kernels skip as many of them as possible.
#pragma once

#include <cstdint>
#include <vector>

#include "quantize/lower_mlp.h"

namespace edgefm::quantize {

// The activity of one hidden layer, over rows with one id of value 1 in each field.
struct LayerActivity {
  // The later units are provably zero, or too small to change a float32 score.
  uint32_t live_unit_count = 0;
  // By unit: the largest magnitude before ReLU, in a sample of such rows.
  std::vector<float> peaks;
};

// Puts units that are zero together into the same group of four, and dead units last. ReLU must
// follow every hidden layer. The result has an element for each.
std::vector<LayerActivity> order_units(const model::FloatModel& model, LoweredMlp& mlp);

}  // namespace edgefm::quantize
