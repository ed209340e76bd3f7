// Two-stage DeepFM ranking: fitting the first stage, and choosing the shortlist's length.
#pragma once

#include <optional>

#include "convert/conversion.h"
#include "convert/options.h"
#include "model/float_model.h"

namespace edgefm::convert {

// What measuring a shortlist needs, apart from the packed model.
struct ShortlistTest {
  model::Catalogue items;
  model::RowBatch contexts;  // held out from the first stage's fit
};

// Applies the shortlist options to the model's catalogue, and fits the estimate of the MLP's term
// on half of the contexts in `rows`. Returns nullopt if the catalogue ranks exactly.
std::optional<ShortlistTest> fit_first_stage(model::FloatModel& model, const model::RowBatch& rows,
                                             const ConvertOptions& options);

// Measures the shortlist of `image`. With `selects_shortlist_length`, first replaces its length
// with the smallest whose overlap is at least 99%.
ShortlistAccuracy finalize_shortlist(serialize::Image& image, const ShortlistTest& test,
                                     const ConvertOptions& options);

}  // namespace edgefm::convert
