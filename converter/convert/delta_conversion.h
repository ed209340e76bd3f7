// The part of `convert --compatible-with` that makes a patch small.
#pragma once

#include "convert/precision_search.h"

namespace edgefm::convert {

// `result` is that of an ordinary search for `model`. This adds and selects a candidate with the
// layout of `deployed`, and with as many of its rows as the drift limits allow. If there is none,
// it adds a note that says why. `calibration_rows` are as for search_precisions.
void reuse_deployed_rows(model::FloatModel model, const inference::LoadedModel& deployed,
                         const evaluate::DriftEvaluator& evaluator,
                         const model::RowBatch& calibration_rows, const ConvertOptions& options,
                         SearchResult& result);

}  // namespace edgefm::convert
