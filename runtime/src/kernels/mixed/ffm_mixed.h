// An FFM with mixed-width tables. The table rows that one input row reads are expanded into a small
// int8 table with global ids, which the int8 kernels then score.
#pragma once

#include "kernels/ffm/ffm.h"
#include "kernels/mixed/mixed_row.h"
#include "model/mixed_tables.h"

namespace edgefm::runtime::EDGEFM_ISA {

// `model` as a uniform FFM with global ids, whose `row_count` rows lie `stride` bytes apart from
// `bytes` + kTableLeadingPadding.
struct ExpandedFfm {
  format::Field field;
  ModelState state;

  EDGEFM_INLINE ExpandedFfm(const ModelState& model, const uint8_t* bytes, uint32_t stride,
                            uint32_t row_count)
      : field(row_count,
              {format::kTableLeadingPadding, stride, model.fields->rows().width(), 0,
               Precision::Int8, false, false, true},
              {}, {}, format::kNone, format::kNone, format::kNone, format::kNone, 0, 0, {}, {}, {},
              false),
        state(model) {
    state.weights = bytes;
    state.fields = &field;
    state.global_ids = true;
  }
};

// Writes the row that get_table_row gave as `stored`: `count` factors at `to`, and the header
// before them.
EDGEFM_INLINE void expand_ffm_row(const ModelState& model, const format::Table& table,
                                  const uint8_t* stored, uint32_t count, uint8_t* to) {
  if (format::is_mixed(table)) {
    const MixedRow mixed(model, table, stored);
    format::store<4>(to - format::kFixedPointHeaderBytes, mixed.get_header());
    return mixed.expand(0, count, to);
  }
  format::store<4>(to - format::kFixedPointHeaderBytes, format::load_fixed_point_header(stored));
  using Chunk = uint32_t __attribute__((vector_size(kExpansionStep)));
  for (size_t first = 0; first < count; first += sizeof(Chunk)) {
    format::store<4>(to + first, format::load<Chunk, 4>(stored + first));
    // Prevents the compiler from replacing this short loop with a call to memcpy.
    if (!__builtin_constant_p(count)) __asm__("" : "+r"(first));
  }
}

// With per-field ids, two entries of one field do not interact, so this part must be zero.
EDGEFM_INLINE void clear_own_part(const ModelState& model, uint32_t field, uint8_t* expanded) {
  for (uint32_t first = format::kFfmGroup * field; first < model.fields->rows().width();
       first += format::kFfmGroup * model.ffm_fields) {
    format::store<4>(expanded + first, uint32_t{0});
  }
}

// Expands the rows of one id in each field of a uniform model. Returns false at an unknown id.
// `count` factors of each row cover its width.
EDGEFM_INLINE bool expand_ffm_fields(const ModelState& model, const uint32_t* ids, uint32_t count,
                                     size_t stride, uint8_t* to) {
  const uint32_t* const end = ids + model.ffm_fields;
  const uint32_t width = model.fields->rows().width();
  if (model.global_ids) {
    const uint32_t id_count = model.fields->size();
    const uint8_t* const directory = model.weights + model.fields->rows().offset();
    for (; ids != end; ++ids, to += stride) {
      if (EDGEFM_UNLIKELY(*ids >= id_count)) return false;
      const MixedRow mixed(directory, width, *ids);
      format::store<4>(to - format::kFixedPointHeaderBytes, mixed.get_header());
      mixed.expand(0, count, to);
    }
    return true;
  }
  for (const format::Field* field = model.fields; ids != end; ++ids, ++field, to += stride) {
    if (EDGEFM_UNLIKELY(*ids >= field->size())) return false;
    const format::Table& table = field->rows();
    expand_ffm_row(model, table,
                   model.weights + format::compute_row_offset<false>(model.weights, table, *ids),
                   count, to);
  }
  return true;
}

#ifdef EDGEFM_HAS_UNROLLED_FFM
// The fast-path kernel, as compute_ffm_unrolled. A batch passes it no scratch, so it uses the
// stack.
template <uint32_t kPlanes>
EDGEFM_INLINE bool compute_ffm_mixed_unrolled(const ModelState& model, const edgefm_row& row,
                                              Floats& lanes) {
  static constexpr uint32_t kIds[kMaxUnrolledFields] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                        8, 9, 10, 11, 12, 13, 14, 15};
  // Rows are aligned, so that no store spans two cache lines.
  constexpr uint32_t kStride = 32 + kPlanes * format::kFfmGroup * kMaxUnrolledFields;
  alignas(32) uint8_t buffer[kStride * kMaxUnrolledFields + 32];
  if (!is_one_hot(row) || !is_in_order(row, model.ffm_fields)) return false;
  // A constant count unrolls the expansion of a row.
  constexpr uint32_t kShortCount = format::round_up(kPlanes * 48, kExpansionStep);
  const uint32_t width = model.fields->rows().width();
  if (!(width <= kShortCount && width > kShortCount / 2
            ? expand_ffm_fields(model, row.ids, kShortCount, kStride, buffer + 32)
            : expand_ffm_fields(model, row.ids, width, kStride, buffer + 32))) {
    return false;
  }
  const ExpandedFfm expanded(model, buffer + 32 - format::kTableLeadingPadding, kStride,
                             kMaxUnrolledFields);
  return compute_ffm_unrolled<Precision::Int8, kPlanes, true>(
      expanded.state, {kIds, nullptr, nullptr, model.ffm_fields}, lanes);
}
#endif

// Returns the factors 4q to 4q + 3 of the row that get_table_row gave as `stored`.
inline __attribute__((noinline)) uint32_t load_ffm_quad(const ModelState& model,
                                                        const format::Table& table,
                                                        const uint8_t* stored, uint32_t quad) {
  return format::is_mixed(table) ? MixedRow(model, table, stored).load_quad(quad)
                                 : format::load<uint32_t, 4>(stored + size_t{4} * quad);
}

// An entry of any row.
struct MixedFfmEntry {
  const format::Table* table = nullptr;  // null if the entry is skipped
  const uint8_t* stored = nullptr;
  uint32_t field;

  __attribute__((noinline)) MixedFfmEntry(const ModelState& model, const edgefm_row& row,
                                          uint32_t i)
      : field(get_entry_field(row, i)) {
    const format::Field* const descriptor = find_field_descriptor(model, field);
    const uint32_t id = descriptor != nullptr ? resolve_id(*descriptor, row.ids[i]) : format::kNone;
    if (id == format::kNone) return;
    table = &descriptor->rows();
    stored = get_table_row(model, *table, id);
  }
};

// For a row with too many entries to expand. It reads the tables in place, one pair at a time.
inline __attribute__((noinline)) ScoreTerms
compute_ffm_terms_mixed_pairwise(const ModelState& model, const edgefm_row& row) {
  ScoreTerms terms{};
  for (uint32_t i = 0; i < row.count; ++i) {
    const MixedFfmEntry a(model, row, i);
    const format::RowHeader header =
        a.table != nullptr ? get_row_header(model, *a.table, a.stored) : format::RowHeader{};
    terms.linear += header.linear * get_entry_value(row, i);
    if (a.table == nullptr || a.field >= model.ffm_fields) continue;
    float total = 0;
    for (uint32_t j = 0; j < i; ++j) {
      const MixedFfmEntry b(model, row, j);
      if (b.table == nullptr || b.field >= model.ffm_fields ||
          (b.field == a.field && !model.global_ids)) {
        continue;
      }
      int32_t dot = 0;
      for (uint32_t quad = 0; 4 * quad < a.table->width(); quad += model.ffm_fields) {
        dot += dot_bytes(load_ffm_quad(model, *a.table, a.stored, quad + b.field),
                         load_ffm_quad(model, *b.table, b.stored, quad + a.field));
      }
      total += static_cast<float>(dot) * get_row_header(model, *b.table, b.stored).scale *
               get_entry_value(row, j);
    }
    terms.pairs += total * header.scale * get_entry_value(row, i);
  }
  return terms;
}

// Expands the entries of any row, and writes each one's id in the expanded table to `ids`.
inline __attribute__((noinline)) void expand_ffm_entries(const ModelState& model,
                                                         const edgefm_row& row, size_t stride,
                                                         uint8_t* to, uint32_t* ids) {
  for (uint32_t i = 0; i < row.count; ++i, to += stride) {
    const MixedFfmEntry entry(model, row, i);
    ids[i] = entry.table != nullptr ? i : format::kNone;
    if (entry.table == nullptr) continue;
    expand_ffm_row(model, *entry.table, entry.stored, entry.table->width(), to);
    if (!model.global_ids) clear_own_part(model, entry.field, to);
  }
}

// Any row. kComputeTerms takes any row of a uniform FFM with global ids and fixed-point int8 rows.
template <TermsKernel kComputeTerms>
__attribute__((noinline)) ScoreTerms compute_ffm_terms_mixed(const ModelState& model,
                                                             const edgefm_row& row, void* scratch) {
  const MixedFfmScratch layout(model);
  if (EDGEFM_UNLIKELY(row.count > layout.capacity))
    return compute_ffm_terms_mixed_pairwise(model, row);
  uint8_t* const table = static_cast<uint8_t*>(scratch) + layout.table;
  uint8_t* const rows = table + format::kTableLeadingPadding;
  auto* const ids = reinterpret_cast<uint32_t*>(static_cast<uint8_t*>(scratch) + layout.ids);
  format::store<4>(table, format::get_fixed_point_units(model.weights, model.fields->rows()));
  if (kSpecialize && model.uniform && is_in_order(row, model.ffm_fields) &&
      expand_ffm_fields(model, row.ids, model.fields->rows().width(), layout.stride, rows)) {
    for (uint32_t i = 0; i < row.count; ++i) ids[i] = i;
  } else {
    expand_ffm_entries(model, row, layout.stride, rows, ids);
  }
  ExpandedFfm expanded(model, table, layout.stride, layout.capacity);
  expanded.state.scratch_size = layout.table;
  return kComputeTerms(expanded.state, {ids, row.values, row.fields, row.count}, scratch);
}

#ifndef EDGEFM_SPECIALIZE
// As list_ffm_entries, for a uniform model. It expands mixed-width rows from `to` on, and lists
// plain rows in place.
template <bool kGlobal>
__attribute__((noinline)) bool list_mixed_ffm_entries(const ModelState& model,
                                                      const edgefm_row& row, FfmEntries entries,
                                                      uint8_t* to, int32_t& linear) {
  const uint32_t width = model.fields->rows().width();
  const uint32_t stride = MixedFfmScratch::compute_stride(width);
  // Copies, because the compiler must assume that a store to `to` changes the originals.
  const edgefm_row listed = row;
  const uint32_t id_count = model.fields->size();
  const uint8_t* const directory = model.weights + model.fields->rows().offset();
  int32_t sum = 0;
  entries.clear(to);
  for (uint32_t i = 0; i < listed.count; ++i) {
    const uint32_t index = get_entry_field(listed, i);
    if (EDGEFM_UNLIKELY(listed.fields != nullptr && index >= model.ffm_fields)) return false;
    const format::Field& field = model.fields[kGlobal ? 0 : index];
    const uint32_t id = listed.ids[i];
    if (EDGEFM_UNLIKELY(id >= (kGlobal ? id_count : field.size()))) return false;
    const uint8_t* stored = kGlobal ? directory : model.weights + field.rows().offset();
    if (kGlobal || format::is_mixed(field.rows())) {
      const MixedRow mixed(stored, width, id);
      format::store<4>(to - format::kFixedPointHeaderBytes, mixed.get_header());
      // The multiplier of a row of 0 bits is 0, so its factors do not matter.
      if (mixed.get_code() != format::kZeroBits) mixed.expand(0, width, to);
      if (!kGlobal && listed.fields != nullptr) clear_own_part(model, index, to);
      stored = to;
      to += stride;
    } else {
      stored += id * field.rows().stride();
    }
    sum += format::load_fixed_point_linear(stored);
    entries.set(i, stored, format::kFfmGroup * index);
  }
  linear = sum;
  return true;
}

// Any row. One-hot rows need no ExpandedFfm, which a small core takes long to construct.
EDGEFM_INLINE ScoreTerms compute_ffm_terms_mixed_fixed_point(const ModelState& model,
                                                             const edgefm_row& row, void* scratch) {
  const auto list_entries = [scratch](const ModelState& mixed_model, const edgefm_row& listed_row,
                                      const FfmEntries& entries,
                                      int32_t& linear) EDGEFM_INLINE_LAMBDA {
    const uint32_t table = MixedFfmScratch::compute_table_offset(mixed_model);
    uint8_t* const to = static_cast<uint8_t*>(scratch) + table + format::kTableLeadingPadding;
    // The entries must end before the table, and their count is then within its capacity.
    return mixed_model.uniform && 12 * format::round_up(listed_row.count, 4) <= table &&
           (mixed_model.global_ids
                ? list_mixed_ffm_entries<true>(mixed_model, listed_row, entries, to, linear)
                : list_mixed_ffm_entries<false>(mixed_model, listed_row, entries, to, linear));
  };
  ScoreTerms terms{};
  if (try_compute_ffm_terms_fixed_point(model, row, scratch, list_entries, terms)) return terms;
  return compute_ffm_terms_mixed<compute_ffm_terms_fixed_point>(model, row, scratch);
}
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
