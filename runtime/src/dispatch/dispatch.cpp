#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "dispatch/dispatch.h"

#include <new>

#include "dispatch/cpu_features.h"

namespace edgefm::runtime {
namespace {

struct InstructionSet {
  uint8_t path;
  uint32_t required_features;
  KernelTable (*select_kernels)(const ModelState& model);

  bool is_supported(uint32_t features) const { return (required_features & ~features) == 0; }

  void apply(ModelState& model) const {
    model.path = path;
    // Constructed in place, because a temporary would add to the stack that opening needs.
    new (&model.kernels) KernelTable(select_kernels(model));
  }
};

#define EDGEFM_LIST_INSTRUCTION_SET(name, path, features) {path, features, name::select_kernels},
constexpr InstructionSet kInstructionSets[] = {
    EDGEFM_FOR_EACH_INSTRUCTION_SET(EDGEFM_LIST_INSTRUCTION_SET)};

}  // namespace

void select_fastest_kernels(ModelState& model) {
  const uint32_t features = detect_cpu_features();
  const InstructionSet* fastest = kInstructionSets;
  for (const InstructionSet& set : kInstructionSets) {
    if (set.is_supported(features)) fastest = &set;
  }
  fastest->apply(model);
}

}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_path edgefm_get_path(const edgefm_model* model) {
  return model != nullptr ? get_state(model).path : 0;
}

edgefm_status edgefm_set_path(edgefm_model* model, edgefm_path path) {
  if (const edgefm_status status = check_open(model)) return status;
  for (const InstructionSet& set : kInstructionSets) {
    if (set.path != path || !set.is_supported(detect_cpu_features())) continue;
    set.apply(get_state(model));
    return EDGEFM_OK;
  }
  return EDGEFM_ERROR_PATH_UNAVAILABLE;
}
