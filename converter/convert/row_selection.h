// Orders a deployed model's rows by the error that keeping them adds, and assembles files that keep
// a prefix of that order.
#pragma once

#include <unordered_set>
#include <vector>

#include "convert/row_probes.h"
#include "evaluate/drift.h"
#include "serialize/row_reuse.h"

namespace edgefm::convert {

class RowSelection {
 public:
  // `packed` is as for RowReuse. `typical_rows` give the ids' frequencies. `model`, `typical_rows`
  // and `evaluator` must outlive this.
  RowSelection(const model::FloatModel& model, const serialize::Image& packed,
               const serialize::Image& deployed, const model::RowBatch& typical_rows,
               const evaluate::DriftEvaluator& evaluator, double max_row_drift);

  size_t get_row_count() const { return reuse_.get_rows().size(); }
  size_t get_max_kept_count() const { return order_.size(); }

  // Whether clipping to the deployed units adds more than `max_row_drift` to the drift that a row
  // has in `unclipped`, which is the same model with units of its own.
  bool has_clipped_row(const serialize::Image& unclipped) const;

  inference::LoadedModel assemble_model(size_t kept_count) const;

 private:
  struct Change {
    double mean_square = 0;  // of the raw scores
    double drift = 0;
  };

  // The scores may saturate a link, so the drift is at least that where the link is steepest.
  template <typename Score>
  Change measure_change(const std::vector<Score>& before, const std::vector<float>& after) const;
  void order_rows();
  void find_similar_items();
  bool uses_any_row(const edgefm_row& item, const std::unordered_set<uint32_t>& offsets) const;

  const model::FloatModel* model_;
  serialize::Image packed_;
  const evaluate::DriftEvaluator* evaluator_;
  double max_row_drift_;  // a row or an item that changes its own scores by more is never kept
  serialize::RowReuse reuse_;
  RowProbes probes_;
  size_t probe_count_;                   // for each table row
  std::vector<size_t> order_;            // indices of the rows that may be kept
  std::vector<uint32_t> similar_items_;  // indices of the items that may be kept
};

}  // namespace edgefm::convert
