// Chooses among the instruction sets. Each is the same kernels, compiled over its own primitives in
// its own namespace.
#pragma once

#include "instruction_sets.h"
#include "model/model_state.h"

namespace edgefm::runtime {

#define EDGEFM_DECLARE_ENTRY_POINT(name, path, features) \
  namespace name {                                       \
  KernelTable select_kernels(const ModelState& model);   \
  }
EDGEFM_FOR_EACH_INSTRUCTION_SET(EDGEFM_DECLARE_ENTRY_POINT)
#undef EDGEFM_DECLARE_ENTRY_POINT

// Sets `model.path` and `model.kernels` for the fastest set that this processor supports.
void select_fastest_kernels(ModelState& model);

}  // namespace edgefm::runtime
