// The terms of a uniform FFM with fixed-point int8 rows, for a row of known ids that lacks some
// fields, has several entries in others, or is not in order.
#pragma once

#include "kernels/common/link.h"
#include "kernels/ffm/ffm_tiles.h"
#include "model/scratch_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

// The entries after the first of each field, beyond which the generic kernel takes a row.
constexpr uint32_t kMaxExtraEntries = 64;

// Returns the pairs of the entries [begin, end) with all slots and with each other. A row's part
// for its own field is zero unless ids are global, so no pair needs to be left out.
template <bool kGlobal>
__attribute__((noinline)) float compute_extra_pairs(const Slots& slots, const ExtraEntry* begin,
                                                    const ExtraEntry* end) {
  Floats slot_pairs = splat(0);
  float pairs = 0;
  for (const ExtraEntry* run = begin; run != end;) {
    const ExtraEntry* entry = run;
    do {
      float scaled_dots = 0;
      for (const ExtraEntry* earlier = begin; earlier != (kGlobal ? entry : run); ++earlier) {
        const uint8_t* const own = entry->row + size_t{4} * earlier->field;
        const uint8_t* const other = earlier->row + size_t{4} * entry->field;
        uint32_t dot = 0;  // unsigned, so that overflow in a malformed model is defined
        size_t plane = 0;
        do {
          dot += static_cast<uint32_t>(
              dot_bytes(load<uint32_t>(own + plane), load<uint32_t>(other + plane)));
        } while ((plane += format::kFfmGroup * slots.fields) < slots.width);
        scaled_dots =
            mul_add(static_cast<float>(static_cast<int32_t>(dot)), earlier->scale, scaled_dots);
      }
      pairs = mul_add(scaled_dots, entry->scale, pairs);
      ++entry;
    } while (entry != end && entry->field == run->field);
    slot_pairs = add(slot_pairs, compute_pairs_with_slots(slots, run, entry, true));
    run = entry;
  }
  return pairs + sum(slot_pairs);
}

// Returns false if an id or a field is unknown, or if the generic kernel suits the row better.
template <bool kGlobal>
__attribute__((noinline)) bool try_compute_ffm_terms_any_order(const ModelState& model,
                                                               const edgefm_row& row, void* scratch,
                                                               ScoreTerms& terms) {
  const uint32_t field_count = model.ffm_fields;
  // Slots cost time for every field of the model.
  if (row.fields == nullptr || field_count > 64 || 2 * uint64_t{row.count} < field_count)
    return false;
  const FfmScratch layout(model);
  const format::Field* const descriptors = model.fields;
  const format::Table& table = descriptors->rows();
  const Slots slots{static_cast<const uint8_t**>(scratch),
                    reinterpret_cast<float*>(static_cast<uint8_t*>(scratch) + layout.scales),
                    field_count, table.width()};
  const uint8_t* const base = model.weights + (kGlobal ? table.offset() : 0);
  const size_t stride = table.stride();
  const uint32_t id_count = descriptors->size();
  const uint32_t* const ids = row.ids;
  const uint16_t* const fields = row.fields;

  ExtraEntry extras[kMaxExtraEntries];
  ExtraEntry* extras_end = extras;
  uint64_t empty_slots = ~uint64_t{0} >> (64 - layout.slots);
  float linear = 0;
  const auto add_entries = [&](auto get_value) EDGEFM_INLINE_LAMBDA {
    for (size_t i = 0, count = row.count; i != count; ++i) {
      const uint32_t field = fields[i];
      if (EDGEFM_UNLIKELY(field >= field_count)) return false;
      const format::Field& descriptor = descriptors[kGlobal ? 0 : field];
      if (EDGEFM_UNLIKELY(ids[i] >= (kGlobal ? id_count : descriptor.size()))) return false;
      const uint8_t* const stored =
          base + ids[i] * stride + (kGlobal ? 0 : descriptor.rows().offset());
      linear += get_value(i) * static_cast<float>(format::load_fixed_point_linear(stored));
      const float scale = get_value(i) * static_cast<float>(format::load_row_multiplier(stored));
      if (__builtin_expect((empty_slots >> field & 1U) != 0, 1)) {
        empty_slots ^= uint64_t{1} << field;
        slots.rows[field] = stored;
        slots.scales[field] = scale;
      } else {
        if (EDGEFM_UNLIKELY(extras_end == extras + kMaxExtraEntries)) return false;
        *extras_end++ = {stored, scale, field};
      }
    }
    return true;
  };
  const float* const values = row.values;
  if (!(values == nullptr ? add_entries([](size_t) { return 1.0F; })
                          : add_entries([values](size_t i) { return values[i]; }))) {
    return false;
  }
  for (; empty_slots != 0; empty_slots &= empty_slots - 1) {
    const int field = __builtin_ctzll(empty_slots);
    slots.rows[field] = model.weights + table.offset();
    slots.scales[field] = 0;
  }
  float pairs = compute_tiled_pairs<Precision::Int8>(slots);
  if (extras_end != extras) pairs += compute_extra_pairs<kGlobal>(slots, extras, extras_end);
  const format::FixedPointUnits& units = format::get_fixed_point_units(model.weights, table);
  terms = {linear * units.linear, pairs * (units.factor * units.factor)};
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
