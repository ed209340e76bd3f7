// Contexts for ranking, taken from complete rows.
#pragma once

#include <cstddef>

#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::evaluate {

// Returns up to `max_count` evenly spaced `rows`, without the entries that describe an item of the
// model's catalogue. Ids are taken from `id_source`, which has the shape of `rows`.
model::RowBatch extract_contexts(const model::FloatModel& model, const model::RowBatch& rows,
                                 const model::RowBatch& id_source, size_t max_count);

}  // namespace edgefm::evaluate
