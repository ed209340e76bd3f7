#pragma once

#include "model/model_state.h"

namespace edgefm::runtime {

// Validates a model that passed the FlatBuffers verifier, and fills in `state` except its kernels.
// Afterward no id, position or offset in it can make a kernel access memory outside the model or
// the scratch.
edgefm_status validate_model(const format::Model& root, ModelState& state);

}  // namespace edgefm::runtime
