// Kernels for DeepFM, and for FM with lists or groups.
#pragma once

#include "kernels/common/drivers.h"
#include "kernels/embedding/lookup_uniform.h"
#include "kernels/mlp/mlp.h"

namespace edgefm::runtime::EDGEFM_ISA {

template <bool kUniform>
__attribute__((noinline)) float compute_pooled_score(const ModelState& model, const edgefm_row& row,
                                                     void* scratch) {
  const RowVectors vectors(PooledScratch(model), scratch, 0);
  const float shallow = model.bias + (kUniform ? look_up_embeddings_uniform(model, row, vectors)
                                               : look_up_embeddings(model, row, vectors));
  if constexpr (is_part_enabled(EDGEFM_PART_MLP)) {
    if (!model.has_mlp() || !is_finite(shallow)) return shallow;
    for (uint32_t layer = 0; layer < model.layer_count; ++layer)
      run_layer<1>(model, {static_cast<uint16_t>(layer)}, vectors, 0);
    return shallow + run_head(model, vectors);
  }
  return shallow;
}

// Runs each stage on a group of rows before the next stage, which also overlaps their latencies.
template <bool kUniform>
edgefm_status score_deepfm_batch(const ModelState& model, const edgefm_row* rows, size_t count,
                                 void* scratch, Output output, float* scores) {
  const PooledScratch layout(model);
  const uint32_t prefetches_per_layer =
      should_prefetch(model) ? (kMaxLayerRows - 1) / model.layer_count + 1 : 0;
  for (size_t done = 0; done < count; done += kMaxLayerRows) {
    const auto group = static_cast<uint32_t>(std::min<size_t>(count - done, kMaxLayerRows));
    for (uint32_t r = 0; r < group; ++r) {
      const edgefm_row& row = rows[done + r];
      if (const edgefm_status status = check_row(model, row)) return status;
      const RowVectors vectors(layout, scratch, r);
      scores[done + r] = model.bias + (kUniform ? look_up_embeddings_uniform(model, row, vectors)
                                                : look_up_embeddings(model, row, vectors));
      if (!is_finite(scores[done + r])) return diagnose_row(row);
    }
    size_t prefetched = done + group;
    const size_t prefetch_end = std::min<size_t>(count, prefetched + group);
    for (uint32_t layer = 0; layer < model.layer_count; ++layer) {
      // Prefetches the next group's table rows incrementally, overlapped with the layers'
      // arithmetic.
      for (size_t i = 0; i < prefetches_per_layer && prefetched < prefetch_end; ++i)
        prefetch_rows(model, rows[prefetched++]);
      run_layer_on_rows(model, {static_cast<uint16_t>(layer)}, RowVectors(layout, scratch, 0),
                        layout.size, group);
    }
    for (uint32_t r = 0; r < group; ++r) {
      const float raw = scores[done + r] + run_head(model, RowVectors(layout, scratch, r));
      if (const edgefm_status status =
              finalize_score(model, rows[done + r], raw, output, &scores[done + r]))
        return status;
    }
  }
  return EDGEFM_OK;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
