// FFM kernels. With EDGEFM_SPECIALIZE, each field's first entry occupies a slot, and pairs of slots
// are computed in tiles; the remaining pairs are computed individually. As a template argument,
// Precision::Int4 means any mix of int4 and int8.
#pragma once

#include "kernels/common/drivers.h"
#include "kernels/common/stored_values.h"
#include "kernels/ffm/ffm_fixed_point.h"
#include "model/scratch_layout.h"

#ifdef EDGEFM_SPECIALIZE
#include "kernels/ffm/ffm_any_order.h"
#endif
#ifdef EDGEFM_HAS_UNROLLED_FFM
#include "kernels/ffm/ffm_unrolled.h"
#endif

namespace edgefm::runtime::EDGEFM_ISA {

struct FfmEntry {
  const uint8_t* row;  // null if the entry takes part in no pair
  float scale;
  float linear;
  uint32_t field;
  Precision precision;
};

template <Precision kPrecision>
class FfmRow {
 public:
  EDGEFM_INLINE FfmRow(const ModelState& model, const edgefm_row& row, void* scratch)
      : model_(model),
        row_(row),
        layout_(model),
        scratch_(static_cast<uint8_t*>(scratch)),
        width_(model.fields->rows().width()) {}

  EDGEFM_INLINE ScoreTerms compute_terms() const {
    if (is_part_enabled(EDGEFM_PART_LISTS) && (model_.parts & EDGEFM_PART_LISTS) != 0)
      compute_list_sizes();
    // Slots cost time for every field of the model, so sparse rows do not use them.
    const bool use_slots = layout_.slots != 0 && 2 * row_.count >= model_.ffm_fields;
    float linear = 0;
    float pairs = 0;
    // The entries without a slot have indices in [begin, end).
    uint32_t begin = use_slots ? row_.count : 0;
    uint32_t end = use_slots ? 0 : row_.count;
    for (uint32_t field = 0; use_slots && field < layout_.slots; ++field)
      set_slot({model_.weights + model_.fields->rows().offset(), 0, 0, field, kPrecision}, kEmpty);
    for (uint32_t i = 0; i < row_.count; ++i) {
      const FfmEntry entry = kSpecialize ? find_entry(i) : find_entry_out_of_line(i);
      linear += entry.linear;
      if (!use_slots || entry.row == nullptr) continue;
      if (get_slot_entries()[entry.field] == kEmpty) {
        set_slot(entry, i);
      } else {
        begin = i < begin ? i : begin;
        end = i + 1;
      }
    }
    if (begin < end) pairs = compute_unslotted_pairs(use_slots, begin, end);
    if (use_slots) pairs += compute_slot_pairs();
    return {linear, pairs};
  }

 private:
  static constexpr uint32_t kEmpty = format::kNone;

  template <typename T>
  EDGEFM_INLINE T* get_array(uint32_t offset) const {
    return reinterpret_cast<T*>(scratch_ + offset);
  }
  EDGEFM_INLINE uint32_t* get_slot_entries() const { return get_array<uint32_t>(layout_.entries); }

  EDGEFM_INLINE void set_slot(const FfmEntry& entry, uint32_t index) const {
    get_array<const uint8_t*>(layout_.rows)[entry.field] = entry.row;
    get_array<float>(layout_.scales)[entry.field] = entry.scale;
    get_slot_entries()[entry.field] = index;
  }

  EDGEFM_INLINE FfmEntry get_slot(uint32_t field) const {
    return {get_array<const uint8_t*>(layout_.rows)[field], get_array<float>(layout_.scales)[field],
            0, field,
            kPrecision == Precision::Int4 ? find_field_descriptor(model_, field)->rows().precision()
                                          : kPrecision};
  }

#ifdef EDGEFM_SPECIALIZE
  EDGEFM_INLINE Slots slots() const {
    return {get_array<const uint8_t*>(layout_.rows), get_array<float>(layout_.scales),
            model_.ffm_fields, width_};
  }
#endif

  void compute_list_sizes() const {
    auto* sizes = get_array<float>(layout_.list_sizes);
    for (uint32_t field = 0; field < model_.field_count; ++field) sizes[field] = 0;
    for (uint32_t i = 0; i < row_.count; ++i) {
      const format::Field* field = find_field_descriptor(model_, get_entry_field(row_, i));
      const uint32_t id =
          field != nullptr ? resolve_non_padding_id(*field, row_.ids[i]) : format::kNone;
      if (id != format::kNone && is_counted(model_, *field, id))
        sizes[get_entry_field(row_, i)] += 1;
    }
  }

  __attribute__((noinline)) FfmEntry find_entry_out_of_line(uint32_t i) const {
    return find_entry(i);
  }

  // Pair terms are linear in each vector, so mean pooling only scales the entries.
  EDGEFM_INLINE FfmEntry find_entry(uint32_t i) const {
    const uint32_t index = get_entry_field(row_, i);
    const float value = get_entry_value(row_, i);
    const format::Field* field = find_field_descriptor(model_, index);
    const uint32_t id =
        field != nullptr ? resolve_non_padding_id(*field, row_.ids[i]) : format::kNone;
    if (id == format::kNone) return {nullptr, 0, propagate_non_finite(value), index, kPrecision};
    const uint8_t* stored = get_table_row(model_, field->rows(), id);
    const format::RowHeader header = get_entry_header<true>(model_, *field, id, stored);
    FfmEntry entry{index < model_.ffm_fields ? stored : nullptr, header.scale * value,
                   header.linear * value, index, field->rows().precision()};
    if (is_list(*field)) {
      const float size = max(get_array<float>(layout_.list_sizes)[index], 1.0F);
      if (field->pooling() == format::Pooling::Mean) entry.scale /= size;
      if (field->linear_pooling() == format::Pooling::Mean) entry.linear /= size;
    }
    return entry;
  }

  // Returns four stored factors as signed bytes, in an order that depends only on `position`.
  static EDGEFM_INLINE uint32_t load_four_factors(const FfmEntry& entry, size_t position) {
    if (kPrecision == Precision::Int8 || entry.precision == Precision::Int8)
      return load<uint32_t>(entry.row + position);
    uint32_t bytes = load<uint16_t>(entry.row + position / 2);
    bytes = (bytes | bytes << 8U) & 0x00FF00FFU;
    bytes = (bytes | bytes << 4U) & 0x0F0F0F0FU;
    return bytes | (bytes & 0x08080808U) * 0x1EU;
  }

  EDGEFM_INLINE float compute_pair(const FfmEntry& a, const FfmEntry& b) const {
    const size_t step = size_t{4} * model_.ffm_fields;
    const size_t for_a = size_t{4} * a.field;
    const size_t for_b = size_t{4} * b.field;
    if constexpr (kPrecision == Precision::F32 || kPrecision == Precision::F16) {
      Floats dot = splat(0);
      for (size_t plane = 0; plane < width_; plane += step) {
        dot = mul_add(load_stored<kPrecision>(a.row, plane + for_b),
                      load_stored<kPrecision>(b.row, plane + for_a), dot);
      }
      return sum(kLanes == 4 ? dot : keep_first_lanes(dot, 4)) * a.scale * b.scale;
    } else {
      uint32_t dot = 0;  // unsigned, so that overflow in a malformed model is defined
      for (size_t plane = 0; plane < width_; plane += step) {
        if constexpr (!kSpecialize && kPrecision == Precision::Int8) {
          // Rows with float scales are unaligned, so Cortex-M would assemble words from bytes.
          EDGEFM_UNROLL
          for (size_t i = 0; i < format::kFfmGroup; ++i) {
            dot += static_cast<uint32_t>(load<int8_t>(a.row + plane + for_b + i) *
                                         load<int8_t>(b.row + plane + for_a + i));
          }
          continue;
        }
        dot += static_cast<uint32_t>(
            dot_bytes(load_four_factors(a, plane + for_b), load_four_factors(b, plane + for_a)));
      }
      return static_cast<float>(static_cast<int32_t>(dot)) * a.scale * b.scale;
    }
  }

  __attribute__((noinline)) float compute_pairs_with_slots(const FfmEntry& entry,
                                                           uint32_t fields) const {
#ifdef EDGEFM_SPECIALIZE
    if constexpr (kPrecision == Precision::Int8) {
      const ExtraEntry extra{entry.row, entry.scale, entry.field};
      return sum(
          EDGEFM_ISA::compute_pairs_with_slots(slots(), &extra, &extra + 1, model_.global_ids));
    }
#endif
    float total = 0;
    for (uint32_t field = 0; field < fields; ++field) {
      if (get_slot_entries()[field] != kEmpty && (model_.global_ids || field != entry.field))
        total += compute_pair(entry, get_slot(field));
    }
    return total;
  }

  __attribute__((noinline)) float compute_unslotted_pairs(bool use_slots, uint32_t begin,
                                                          uint32_t end) const {
    const auto get_unslotted_entry = [&](uint32_t i) EDGEFM_INLINE_LAMBDA {
      const uint32_t field = get_entry_field(row_, i);
      if (field >= model_.ffm_fields || (use_slots && get_slot_entries()[field] == i))
        return FfmEntry{};
      return kSpecialize ? find_entry(i) : find_entry_out_of_line(i);
    };
    // Buffers entries, so that each earlier entry is looked up once per buffer.
    constexpr uint32_t kMaxBufferedEntries = kSpecialize ? 32 : 1;
    FfmEntry buffered[kMaxBufferedEntries];
    uint32_t count = 0;
    const auto sum_buffered_pairs = [&](const FfmEntry& entry) EDGEFM_INLINE_LAMBDA {
      float total = 0;
      for (uint32_t h = 0; h < count; ++h) {
        if (model_.global_ids || buffered[h].field != entry.field)
          total += compute_pair(entry, buffered[h]);
      }
      return total;
    };
    float total = 0;
    for (uint32_t next = begin; next < end;) {
      const uint32_t first = next;
      float buffer_total = 0;
      for (count = 0; count < kMaxBufferedEntries && next < end; ++next) {
        const FfmEntry entry = get_unslotted_entry(next);
        if (entry.row == nullptr) continue;
        if (use_slots) buffer_total += compute_pairs_with_slots(entry, model_.ffm_fields);
        if constexpr (kMaxBufferedEntries > 1) buffer_total += sum_buffered_pairs(entry);
        buffered[count++] = entry;
      }
      for (uint32_t i = begin; count != 0 && i < first; ++i) {
        if (const FfmEntry earlier = get_unslotted_entry(i); earlier.row != nullptr)
          buffer_total += sum_buffered_pairs(earlier);
      }
      total += buffer_total;
    }
    return total;
  }

  EDGEFM_INLINE float compute_slot_pairs() const {
#ifdef EDGEFM_SPECIALIZE
    const Slots slots = this->slots();
    for (uint32_t field = 0; kPrecision == Precision::Int4 && field < layout_.slots; ++field) {
      // An empty slot holds a row of the first field.
      const Precision precision =
          get_slot(get_slot_entries()[field] == kEmpty ? 0 : field).precision;
      fill_slot<kPrecision>(slots, field, slots.rows[field], slots.scales[field], precision,
                            get_array<uint8_t>(layout_.widened + field * layout_.widened_stride));
    }
    return compute_tiled_pairs<kPrecision>(slots);
#else
    float total = 0;
    for (uint32_t field = 1; field < model_.ffm_fields; ++field) {
      if (get_slot_entries()[field] != kEmpty)
        total += compute_pairs_with_slots(get_slot(field), field);
    }
    return total;
#endif
  }

  const ModelState& model_;
  const edgefm_row& row_;
  FfmScratch layout_;
  uint8_t* scratch_;
  uint32_t width_;
};

template <Precision kPrecision>
__attribute__((noinline)) ScoreTerms compute_ffm_terms_generic(const ModelState& model,
                                                               const edgefm_row& row,
                                                               void* scratch) {
  return FfmRow<kPrecision>(model, row, scratch).compute_terms();
}

// Any row of a uniform FFM with fixed-point int8 rows and no lists.
EDGEFM_INLINE ScoreTerms compute_ffm_terms_fixed_point(const ModelState& model,
                                                       const edgefm_row& row, void* scratch) {
  ScoreTerms terms{};
  const auto list_entries = [](auto&&... arguments)
                                EDGEFM_INLINE_LAMBDA { return list_ffm_entries(arguments...); };
  if (try_compute_ffm_terms_fixed_point(model, row, scratch, list_entries, terms)) return terms;
  return compute_ffm_terms_generic<Precision::Int8>(model, row, scratch);
}

#ifdef EDGEFM_SPECIALIZE
// The fast path for a uniform FFM without lists, and a row with one known id per field, in order.
template <Precision kPrecision, bool kGlobal, bool kFixedPoint>
EDGEFM_INLINE ScoreTerms compute_ffm_terms_uniform(const ModelState& model, const edgefm_row& row,
                                                   void* scratch) {
  const uint32_t fields = model.ffm_fields;
  constexpr TermsKernel kGeneric = compute_ffm_terms_generic<kPrecision>;
  if (!is_in_order(row, fields)) {
    ScoreTerms terms{};
    if constexpr (kFixedPoint && kPrecision == Precision::Int8) {
      if (try_compute_ffm_terms_any_order<kGlobal>(model, row, scratch, terms)) return terms;
    }
    return kGeneric(model, row, scratch);
  }

  const FfmScratch layout(model);
  auto* const bytes = static_cast<uint8_t*>(scratch);
  const format::Table table = model.fields->rows();
  const Slots slots{static_cast<const uint8_t**>(scratch),
                    reinterpret_cast<float*>(bytes + layout.scales), fields, table.width()};
  const uint8_t* const base = model.weights + (kGlobal ? table.offset() : 0);
  const uint32_t size = model.fields->size();
  const uint32_t* const ids = row.ids;
  const uint8_t* const padding =
      kPrecision == Precision::Int4 ? bytes + layout.widened : model.weights + table.offset();
  EDGEFM_UNROLL
  for (uint32_t back = 1; back < 4; ++back) {
    slots.rows[layout.slots - back] = padding;
    slots.scales[layout.slots - back] = 0;
  }
  // The units of fixed-point rows are applied to the sums.
  static constexpr format::FixedPointUnits kUnscaled{1, 1, 0};
  float linear = 0;
  const auto fill = [&](auto get_value) EDGEFM_INLINE_LAMBDA {
    const format::Field* field = model.fields;
    for (uint32_t i = 0; i < fields; ++i, field += kGlobal ? 0 : 1) {
      if (__builtin_expect(ids[i] >= (kGlobal ? size : field->size()), 0)) return false;
      const uint8_t* stored =
          base + size_t{ids[i]} * table.stride() + (kGlobal ? 0 : field->rows().offset());
      const format::RowHeader header =
          format::load_row_header(kPrecision, kFixedPoint ? &kUnscaled : nullptr, stored);
      linear += get_value(i) * header.linear;
      fill_slot<kPrecision>(slots, i, stored, get_value(i) * header.scale, kPrecision,
                            bytes + layout.widened + size_t{i} * layout.widened_stride);
    }
    return true;
  };
  const float* const values = row.values;
  const bool all_known = values == nullptr ? fill([](uint32_t) { return 1.0F; })
                                           : fill([values](uint32_t i) { return values[i]; });
  if (!all_known) return kGeneric(model, row, scratch);
  const format::FixedPointUnits& units =
      kFixedPoint ? format::get_fixed_point_units(model.weights, table) : kUnscaled;
  return {linear * units.linear,
          compute_tiled_pairs<kPrecision>(slots) * (units.factor * units.factor)};
}
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
