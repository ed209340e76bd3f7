// The names of instruction sets and kernels.
#include "base/build_config.h"
#include "instruction_sets.h"
#include "model/model_state.h"

using namespace edgefm::runtime;

namespace {

#define EDGEFM_RETURN_NAME(value, name) \
  case value:                           \
    return EDGEFM_MESSAGE_TEXT != 0 ? (name) : "";

const char* get_kernel_name(KernelId id) {
  using enum KernelId;
  switch (id) { EDGEFM_FOR_EACH_KERNEL(EDGEFM_RETURN_NAME) }
  return "";
}

}  // namespace

const char* edgefm_path_name(edgefm_path path) {
  switch (path) {
    EDGEFM_FOR_EACH_PATH_NAME(EDGEFM_RETURN_NAME)
    default:
      return nullptr;
  }
}

edgefm_status edgefm_get_kernels(const edgefm_model* model, edgefm_kernel_info* info) {
  if (const edgefm_status status = check_open(model)) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const KernelTable& kernels = get_state(model).kernels;
  *info = {kernels.path, get_kernel_name(kernels.row_id), get_kernel_name(kernels.fast_row_id),
           get_kernel_name(kernels.batch_id)};
  return EDGEFM_OK;
}
