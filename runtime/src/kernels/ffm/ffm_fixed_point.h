// The terms of a uniform FFM with fixed-point int8 rows, in integers, for one-hot rows. Entries may
// be in any order, and a field may have several.
#pragma once

#include "kernels/common/link.h"
#include "kernels/fm/table_row_loop.h"
#include "model/scratch_layout.h"
#include "simd/common/wide_integers.h"

namespace edgefm::runtime::EDGEFM_ISA {

// The pair terms of `count` entries in the plane at offset `plane`, without the unit.
inline __attribute__((noinline)) int64_t sum_plane_pairs(uint32_t plane, void* scratch,
                                                         uint32_t count) {
  const FfmEntries entries(scratch, format::round_up(count, 4));
  int64_t pairs = 0;
  for (size_t i = count; i-- > 1;) pairs += entries.sum_pairs(i, plane);
  return pairs;
}

// Fills `entries`, and sets `linear` to the sum of their linear weights. Returns false if one is
// unknown.
EDGEFM_INLINE bool list_ffm_entries(const ModelState& model, const edgefm_row& row,
                                    const FfmEntries& entries, int32_t& linear) {
  const uint8_t* const weights = model.weights;
  uint32_t count = 0;
  const auto add_entry = [&](const uint8_t* stored, uint32_t field) EDGEFM_INLINE_LAMBDA {
    linear += format::load_fixed_point_linear(stored);
    entries.set(count++, stored, format::kFfmGroup * field);
  };
  entries.clear(weights + model.fields->rows().offset());
  if (row.fields == nullptr) {
    return for_each_table_row<IdLoop::kBoth>(
        model, row, 0, row.count,
        [&](const uint8_t* stored, uint32_t /*chain*/)
            EDGEFM_INLINE_LAMBDA { add_entry(stored, count); });
  }
  while (count != row.count) {
    const uint32_t index = get_entry_field(row, count);
    if (EDGEFM_UNLIKELY(index >= model.ffm_fields)) return false;
    const format::Field& field = model.fields[model.global_ids ? 0 : index];
    if (EDGEFM_UNLIKELY(row.ids[count] >= field.size())) return false;
    add_entry(weights + format::compute_row_offset<false>(weights, field.rows(), row.ids[count]),
              index);
  }
  return true;
}

// Returns false if `row` has a value other than 1 or an unknown entry, or does not fit the scratch.
// `list_entries` is list_ffm_entries, or its equivalent for other tables.
template <typename ListEntries>
EDGEFM_INLINE bool try_compute_ffm_terms_fixed_point(const ModelState& model, const edgefm_row& row,
                                                     void* scratch, const ListEntries& list_entries,
                                                     ScoreTerms& terms) {
  const uint32_t count = row.count;
  const uint32_t capacity = format::round_up(count, 4);
  int32_t linear = 0;
  if (count > 2 * FfmScratch::kMaxSlots || 12 * capacity > model.scratch_size ||
      !has_unit_values(row) || !list_entries(model, row, FfmEntries(scratch, capacity), linear)) {
    return false;
  }
  int64_t pairs = 0;
  uint32_t plane = 0;
  do {
    pairs += sum_plane_pairs(plane, scratch, count);
    plane += format::kFfmGroup * model.ffm_fields;
  } while (plane < model.fields->rows().width());
  terms = {static_cast<float>(linear) * model.kernels.linear_gain,
           convert_to_float(pairs) * model.kernels.pair_gain};
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
