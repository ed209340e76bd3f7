// edgefm's side of the ranking benchmarks: preparation and top-10 selection through the C API.
#pragma once

#include <utility>

#include "inference/loaded_model.h"
#include "peers/eigen_block_scan.h"

namespace edgefm::benchmarks {

class TopTen {
 public:
  TopTen(inference::LoadedModel model, model::RowBatch contexts)
      : model_(std::move(model)),
        contexts_(std::move(contexts)),
        context_(edgefm_context_size(model_.get())),
        scratch_(edgefm_rank_scratch_size(model_.get())) {}

  // For the next context in turn.
  const edgefm_ranked* rank() {
    const edgefm_row row = contexts_[call_count_++ % contexts_.size()];
    edgefm_ranking ranking{};
    ranking.best = best_;
    ranking.capacity = kTopCount;
    if (edgefm_prepare(model_.get(), &row, scratch_.data(), scratch_.size(), context_.data(),
                       context_.size()) != EDGEFM_OK ||
        edgefm_rank(model_.get(), context_.data(), context_.size(), scratch_.data(),
                    scratch_.size(), &ranking) != EDGEFM_OK) {
      base::fail("edgefm rejected a context");
    }
    return best_;
  }

 private:
  inference::LoadedModel model_;
  model::RowBatch contexts_;
  AlignedBytes context_;
  AlignedBytes scratch_;
  edgefm_ranked best_[kTopCount] = {};
  size_t call_count_ = 0;
};

}  // namespace edgefm::benchmarks
