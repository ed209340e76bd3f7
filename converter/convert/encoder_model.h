#pragma once

#include "inference/loaded_model.h"
#include "model/float_model.h"

namespace edgefm::convert {

// Packs only what the row readers use: the fields, id ranges and encoders of `model`, its source
// and its label name. Rows are then encoded by the runtime, as on a device. All weights are zero.
inference::LoadedModel build_encoder_model(const model::FloatModel& model);

}  // namespace edgefm::convert
