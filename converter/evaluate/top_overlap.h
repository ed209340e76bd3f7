#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "inference/loaded_model.h"
#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::evaluate {

// The float model's top items for contexts that the conversion has not seen, if the model has a
// catalogue.
class TopItems {
 public:
  static constexpr uint32_t kCount = 10;

  // A context is one of `rows`, without its entries that describe an item. The packed model gets
  // the same row of `held_out_rows` instead; see hold_out_rows.
  TopItems(const model::FloatModel& model, const model::RowBatch& rows,
           const model::RowBatch& held_out_rows);

  // The fraction of those items that the packed model's own ranking also puts in its top. The rows
  // may cover only frequent users, so with per-field ids it is the lower of two fractions: for
  // their contexts, and for contexts whose ids are drawn uniformly.
  std::optional<double> measure_overlap(const inference::LoadedModel& packed) const;

 private:
  struct ContextSet {
    model::RowBatch contexts;
    std::vector<std::vector<uint32_t>> best_items;  // for each context
  };

  std::vector<ContextSet> sets_;
};

}  // namespace edgefm::evaluate
