#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime {

RankingKernelTable get_ranking_kernels(const ModelState& model) {
#define EDGEFM_RETURN_IF_SELECTED(name, isa_path, features) \
  if (model.path == (isa_path)) return name::get_ranking_kernels();
  EDGEFM_FOR_EACH_INSTRUCTION_SET(EDGEFM_RETURN_IF_SELECTED)
  __builtin_unreachable();  // open selected one of them
}

}  // namespace edgefm::runtime
