// Uses the counts of a model's table rows that training recorded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::model {

// A file stores the nearest count whose base-2 logarithm is a multiple of 1 / this.
constexpr float kCountCodesPerOctave = 8;

// The index of the first field that has the same table rows as field `index`.
uint32_t find_table_owner(const FloatModel& model, uint32_t index);

// By field: its counts plus those of the later fields that share its rows, which get none. Returns
// an empty vector if the model has no counts, or if they no longer match its fields.
std::vector<std::vector<float>> merge_row_counts(const FloatModel& model);

// Returns rows of one entry of value 1 for each field, with ids drawn in proportion to their
// counts. Returns no rows unless the model has counts that determine each field's distribution,
// and was trained on such rows.
RowBatch draw_rows_by_counts(const FloatModel& model, size_t row_count, uint32_t seed);

}  // namespace edgefm::model
