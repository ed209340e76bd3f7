// The ranking kernels of each instruction set. Only the ranking calls refer to them, so a program
// that never ranks links none.
#pragma once

#include "instruction_sets.h"
#include "rank/catalogue_view.h"
#include "rank/context.h"
#include "rank/ranking_state.h"
#include "rank/top_k_heap.h"

namespace edgefm::runtime {

// The validated arguments that all kernels of one call share.
struct RankJob {
  const ModelState& model;
  Context context;
  void* scratch;
  bool has_batch_scratch;
};

struct RankingKernelTable {
  // These two are for an FM or an FFM.
  edgefm_status (*prepare_sparse_context)(const ModelState& model, const edgefm_row& row,
                                          void* scratch, float* sums, PartialScore& terms);
  float (*compute_cross_pairs)(const ModelState& model, const float* sums, const edgefm_row& row);
  // Writes a KernelFamily::kPooled context's vectors, and returns its linear and FM terms.
  float (*look_up_context_embeddings)(const ModelState& model, const edgefm_row& row, void* scratch,
                                      float* sums, float* hidden);
  edgefm_status (*score_candidates)(const RankJob& job, const edgefm_row* rows, size_t count,
                                    float* scores);
  // Returns false if a score is not finite.
  bool (*scan)(const RankJob& job, const CatalogueView& items, ItemRange range, TopKHeap& heap);
};

#define EDGEFM_DECLARE_ENTRY_POINT(name, path, features) \
  namespace name {                                       \
  RankingKernelTable get_ranking_kernels();              \
  }
EDGEFM_FOR_EACH_INSTRUCTION_SET(EDGEFM_DECLARE_ENTRY_POINT)
#undef EDGEFM_DECLARE_ENTRY_POINT

RankingKernelTable get_ranking_kernels(const ModelState& model);

}  // namespace edgefm::runtime
