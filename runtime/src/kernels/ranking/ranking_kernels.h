// The ranking kernels on the instruction set EDGEFM_ISA.
#pragma once

#ifdef EDGEFM_MICROCONTROLLER_GCC
// GCC cannot prove that the scan reads only the scores of a tile that it has written.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "kernels/ranking/candidates.h"
#include "kernels/ranking/scan.h"

namespace edgefm::runtime::EDGEFM_ISA {

RankingKernelTable
get_ranking_kernels() {  // NOLINT(misc-definitions-in-headers): one per instruction set
  // A constant, since GCC for ARM builds a local from a template in writable memory.
  static constexpr RankingKernelTable kKernels{
      kHasSparseKernels ? prepare_sparse_context : nullptr,
      kHasSparseKernels ? compute_cross_pairs : nullptr,
      is_part_enabled(EDGEFM_PART_MLP | EDGEFM_PART_LISTS) ? look_up_context_embeddings : nullptr,
      score_candidates, is_part_enabled(EDGEFM_PART_CATALOGUE) ? scan : nullptr};
  return kKernels;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
