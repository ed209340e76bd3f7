// Holds interactions out of training, and measures the NDCG of ranking all items for them.
#pragma once

#include <cstdint>
#include <vector>

#include "trainers/fm/query_batch.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

class RankingValidator {
 public:
  static constexpr uint32_t kTop = 10;

  // Holds out `fraction` of the interactions of some users: their latest few if there are times,
  // and otherwise random ones. `layout` and `set` must outlive it.
  RankingValidator(const WeightLayout& layout, const InteractionSet& set, double fraction,
                   uint64_t seed);

  size_t get_held_out_count() const { return batch_.targets.size(); }
  // The interactions that are not held out.
  InteractionLog make_training_log() const { return remove_interactions(set_->log, is_held_out_); }

  // NaN if a weight is not finite. With `uses_mlp`, the MLP reorders the FM's best items.
  double measure_ndcg(const Weights& weights, bool uses_mlp, uint32_t thread_count) const;
  double measure_most_popular_ndcg(const std::vector<uint32_t>& item_counts) const;

 private:
  const WeightLayout* layout_;
  const InteractionSet* set_;
  std::vector<bool> is_held_out_;  // by interaction
  QueryBatch batch_;
};

}  // namespace edgefm::fm
