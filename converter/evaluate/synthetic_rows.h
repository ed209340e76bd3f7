#pragma once

#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::evaluate {

// Rows to estimate drift on when the user gives none. The same model always gets the same rows.
model::RowBatch generate_synthetic_rows(const model::FloatModel& model);

// An id whose table row is `row`. Row 0 of a field with sparse ids has none, so row 1 is used.
uint32_t get_representative_id(const model::Field& field, uint32_t row);

}  // namespace edgefm::evaluate
