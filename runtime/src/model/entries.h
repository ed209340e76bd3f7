// The rules for a row's entries, which every kernel shares.
#pragma once

#include "base/build_config.h"
#include "base/target.h"
#include "model/model_state.h"
#include "model/row_tag.h"
#include "table_rows.h"

namespace edgefm::runtime {

EDGEFM_INLINE uint32_t get_entry_field(const edgefm_row& row, uint32_t i) {
  return row.fields != nullptr ? row.fields[i] : i;
}

EDGEFM_INLINE float get_entry_value(const edgefm_row& row, uint32_t i) {
  return row.values != nullptr ? row.values[i] : 1.0F;
}

// Whether a row has one entry for each of `fields` fields, in order.
EDGEFM_INLINE bool is_in_order(const edgefm_row& row, uint32_t fields) {
  if (EDGEFM_UNLIKELY(row.count != fields)) return false;
  if (__builtin_expect(row.fields == nullptr, 1)) return true;
  for (uint32_t i = 0; i < fields; ++i) {
    if (row.fields[i] != i) return false;
  }
  return true;
}

// Whether a row has ids and no values.
EDGEFM_INLINE bool is_one_hot(const edgefm_row& row) {
  return !EDGEFM_UNLIKELY(row.values != nullptr) && !EDGEFM_UNLIKELY(row.ids == nullptr);
}

// Whether every value is 1. `row` has passed check_row.
EDGEFM_INLINE bool has_unit_values(const edgefm_row& row) {
  if (__builtin_expect(row.values == nullptr, 1)) return true;
  for (uint32_t i = 0; i < row.count; ++i) {
    if (format::bit_cast<uint32_t>(row.values[i]) != format::bit_cast<uint32_t>(1.0F)) return false;
  }
  return true;
}

// Returns `id` if it is in range, and otherwise the field's unknown id, which is kNone if such
// entries are skipped.
EDGEFM_INLINE uint32_t resolve_id(const format::Field& field, uint32_t id) {
  return __builtin_expect(id < field.size(), 1) ? id : field.unknown_id();
}

// The description of an entry's field, or null if the model has no such field.
EDGEFM_INLINE const format::Field* find_field_descriptor(const ModelState& model, uint32_t field) {
  if (model.global_ids) return model.fields;
  return field < model.field_count ? &model.fields[field] : nullptr;
}

EDGEFM_INLINE const uint8_t* get_table_row(const ModelState& model, const format::Table& table,
                                           uint32_t id) {
  return model.weights +
         format::compute_row_offset<is_part_enabled(EDGEFM_PART_ID_MAPS)>(model.weights, table, id);
}

// On Cortex-M one copy serves all generic kernels.
#ifdef EDGEFM_MICROCONTROLLER
inline __attribute__((noinline))
#else
EDGEFM_INLINE
#endif
format::RowHeader get_row_header(const ModelState& model, const format::Table& table,
                                 const uint8_t* row) {
  if (is_part_enabled(EDGEFM_PART_MIXED) && EDGEFM_UNLIKELY(format::is_mixed(table)))
    return format::load_mixed_row_header(model.weights, table, row);
  return format::load_row_header(model.weights, table, row);
}

// An id's scale and linear weight, given its row in `field.rows()`.
template <bool kInline = false>
EDGEFM_INLINE format::RowHeader get_entry_header(const ModelState& model,
                                                 const format::Field& field, uint32_t id,
                                                 const uint8_t* row) {
  format::RowHeader header = kInline ? format::load_row_header(model.weights, field.rows(), row)
                                     : get_row_header(model, field.rows(), row);
  if (is_part_enabled(EDGEFM_PART_LISTS) && field.linear().stride() != 0) {
    header.linear =
        get_row_header(model, field.linear(), get_table_row(model, field.linear(), id)).linear;
  }
  return header;
}

EDGEFM_INLINE bool is_list(const format::Field& field) {
  return is_part_enabled(EDGEFM_PART_LISTS) && field.kind() == format::FieldKind::List;
}

// As resolve_id, but a list's padding is skipped too.
EDGEFM_INLINE uint32_t resolve_non_padding_id(const format::Field& field, uint32_t id) {
  id = resolve_id(field, id);
  return is_list(field) && id == field.padding_id() ? format::kNone : id;
}

// Whether an id counts toward the length that a mean divides by.
EDGEFM_INLINE bool is_counted(const ModelState& model, const format::Field& field, uint32_t id) {
  const uint32_t* ids = model.at<uint32_t>(field.uncounted_ids());
  uint32_t low = 0;
  uint32_t high = field.uncounted_count();
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (ids[middle] == id) return false;
    if (ids[middle] < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return true;
}

// Returns 0 for a finite `value`, and otherwise NaN. Kernels do not test values, but rely on NaN
// propagation into the score; a skipped entry adds this term.
EDGEFM_INLINE float propagate_non_finite(float value) { return value * 0.0F; }

EDGEFM_INLINE bool is_finite(float value) {
  return format::bit_cast<uint32_t>(value) << 1U < 0xFF000000U;
}

// Returns the status for a row whose score is not finite.
edgefm_status diagnose_row(const edgefm_row& row);

EDGEFM_INLINE edgefm_status check_row(const ModelState& model, const edgefm_row& row) {
  if (EDGEFM_UNLIKELY(get_tag(row) != RowTag::kNone)) return get_tag_status(row);
  if (EDGEFM_UNLIKELY(row.ids == nullptr) && row.count != 0) return EDGEFM_ERROR_NULL_ARGUMENT;
  // `positional_field_count` is 0 if the model ignores fields, which makes the product 0.
  if (!EDGEFM_UNLIKELY(
          uint64_t{row.count ^ model.positional_field_count} * model.positional_field_count != 0))
    return EDGEFM_OK;
  return row.fields != nullptr || (row.count == 0 && model.global_ids) ? EDGEFM_OK
                                                                       : EDGEFM_ERROR_FIELD_COUNT;
}

edgefm_status score_if_known(const ModelState& model, const edgefm_row& row, void* scratch,
                             Output output, float* score);

// Scores any row that a caller passes.
EDGEFM_INLINE edgefm_status check_and_score(const ModelState& model, const edgefm_row& row,
                                            void* scratch, Output output, float* score) {
  if (const edgefm_status status = check_row(model, row)) return status;
  if (model.refuse_unknown) return score_if_known(model, row, scratch, output, score);
  return model.kernels.score_row(model, row, scratch, output, score);
}

// check_and_score, out of line, for a model that may not be open.
edgefm_status score_without_fast_path(const ModelState& model, const edgefm_row& row, void* scratch,
                                      Output output, float* score);

}  // namespace edgefm::runtime
