// The search for a quantization plan.
#pragma once

#include <string>
#include <vector>

#include "convert/conversion.h"
#include "convert/options.h"
#include "evaluate/drift.h"
#include "model/float_model.h"

namespace edgefm::convert {

// Upper bounds on the drift on other rows. A search that ends at the limits must keep these within
// them.
inline DriftLimits add_sampling_errors(const evaluate::Drift& drift) {
  return {drift.mean + 2 * drift.mean_error, drift.tail + drift.tail_error};
}

struct SearchResult {
  serialize::Image image;             // of the chosen candidate
  std::vector<Candidate> candidates;  // smallest first
  size_t chosen_index = 0;
  std::vector<std::string> notes;
};

// Selects the plan that best satisfies the limits in `options`. If none does, it throws an Error
// that starts with `source_name` and lists the candidates. `calibration_rows` may be empty, and are
// not among the rows of `evaluator`.
SearchResult search_precisions(model::FloatModel model, const evaluate::DriftEvaluator& evaluator,
                               const model::RowBatch& calibration_rows,
                               const ConvertOptions& options, const std::string& source_name);

}  // namespace edgefm::convert
