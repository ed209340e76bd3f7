// The first stage's estimate of the MLP's term, in two-stage DeepFM ranking.
#pragma once

#include "convert/options.h"
#include "model/float_model.h"

namespace edgefm::convert {

// Sets the catalogue's `mlp_intercepts` and `mlp_slopes`. For each item, they are a ridge
// regression of its MLP term on the query vector over `contexts`. The scan computes a product with
// that vector anyway, so the estimate costs no time and no flash.
void fit_mlp_estimate(model::FloatModel& model, const model::RowBatch& contexts,
                      const ConvertOptions& options);

}  // namespace edgefm::convert
