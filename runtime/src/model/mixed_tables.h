// Validation and scratch layout for a model that has mixed-width tables.
#pragma once

#include <cstdint>

#include "model/scratch_layout.h"

namespace edgefm::runtime {

// Byte offsets of what follows an FFM's FfmScratch: an int8 table of the rows that one input reads.
struct MixedFfmScratch {
  // The most that a kernel reads or writes past the table's last row.
  static constexpr uint32_t kTrailingPadding = 64;

  uint32_t capacity;  // in rows
  uint32_t stride;
  uint32_t table;  // starts with kTableLeadingPadding
  uint32_t ids;    // a uint for each row
  uint32_t size;

  static EDGEFM_INLINE uint32_t compute_stride(uint32_t width) {
    return format::round_up(width + format::kFixedPointHeaderBytes, 16);
  }

  // The size of FfmScratch without lists and int4 rows, which validate_mixed_model checks.
  static EDGEFM_INLINE uint32_t compute_table_offset(const ModelState& model) {
    return 16 * format::round_up(model.ffm_fields, 4);
  }

  EDGEFM_INLINE explicit MixedFfmScratch(const ModelState& model)
      : capacity(format::round_up(2 * model.ffm_fields, 4)),
        stride(compute_stride(model.fields->rows().width())),
        table(compute_table_offset(model)),
        ids(table + format::kTableLeadingPadding + capacity * stride + kTrailingPadding),
        size(ids + 4 * capacity) {}
};

// Checks the extent and the directory of a mixed-width table of `row_count` rows.
bool validate_mixed_table(const ModelState& state, const format::Table& table, uint32_t row_count);

// Checks that the mixed-width kernels support a model that is otherwise valid, and adds their
// scratch to its sizes.
bool validate_mixed_model(ModelState& state);

}  // namespace edgefm::runtime
