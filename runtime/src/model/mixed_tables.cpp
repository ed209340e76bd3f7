#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "model/mixed_tables.h"

#include "base/build_config.h"

namespace edgefm::runtime {
namespace {

bool is_field_supported(const ModelState& state, const format::Field& field) {
  const format::Table& rows = field.rows();
  return rows.precision() == format::Precision::Int8 && rows.fixed_point() &&
         rows.width() == state.fields->rows().width() && rows.folded() != state.is_ffm() &&
         (state.is_ffm() || field.fm_position() == 0) && !format::is_mixed(field.first_layer());
}

bool shares_mixed_rows(const ModelState& state) {
  const format::Catalogue* const catalogue = state.root->catalogue();
  if (catalogue == nullptr || catalogue->shared_rows() == nullptr) return false;
  const uint32_t field = catalogue->shared_rows()->field();
  return field < state.field_count && format::is_mixed(state.fields[field].rows());
}

}  // namespace

bool validate_mixed_table(const ModelState& state, const format::Table& table, uint32_t row_count) {
  const uint32_t size = state.root->weights()->size();
  const uint32_t offset = table.offset();
  if (table.precision() != format::Precision::Int8 || !table.fixed_point() ||
      table.width() - 1 >= format::kMaxMixedWidth || offset % 4 != 0 || offset > size ||
      row_count - 1 >= size - offset ||
      offset < format::kTableLeadingPadding + 4 * format::count_mixed_blocks(row_count)) {
    return false;
  }
  const uint8_t* const directory = state.weights + offset;
  for (uint32_t row = 0; row < row_count; ++row) {
    // On a 32-bit target the offset may have wrapped, exactly as it will in the kernels.
    const format::MixedLocation location = format::locate_mixed_row(directory, table.width(), row);
    if (location.offset % 2 != 0 ||
        uint64_t{location.offset} + format::count_mixed_row_bytes(table.width(), location.code) +
                format::kTableTrailingPadding >
            size - offset) {
      return false;
    }
  }
  return format::get_fixed_point_units(state.weights, table).max_entry_count != 0;
}

bool validate_mixed_model(ModelState& state) {
  for (uint32_t i = 0; i < state.field_count; ++i) {
    if (!is_field_supported(state, state.fields[i])) return false;
  }
  if (state.is_ffm()) {
    if (state.scratch_size != MixedFfmScratch::compute_table_offset(state)) return false;
    state.scratch_size = state.batch_scratch_size = MixedFfmScratch(state).size;
  }
  return (state.parts & EDGEFM_PART_LISTS) == 0 && (state.is_ffm() || !state.is_normalized()) &&
         state.root->recommender() == nullptr &&
         // Without its part, the catalogue has not been verified.
         !(is_part_enabled(EDGEFM_PART_CATALOGUE) && shares_mixed_rows(state));
}

}  // namespace edgefm::runtime
