// The FM terms of a model with mixed-width tables. Each row is expanded to int8 just before it is
// added, so the results equal those of fm_fixed_point.h for the expanded model.
#pragma once

#include "kernels/fm/fm.h"
#include "kernels/mixed/mixed_row.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Entries [first_entry, first_entry + entry_count) of a row, and the factors from `first_factor`.
struct MixedPass {
  uint32_t first_entry;
  uint32_t entry_count;
  uint32_t first_factor;
};

// Adds the entries of a one-hot row with positional fields. The model is uniform, and has global
// ids if and only if kGlobal. Returns false at an unknown id.
template <bool kGlobal, uint32_t kVectors>
EDGEFM_INLINE bool add_mixed_entries(const ModelState& model, const edgefm_row& row, MixedPass pass,
                                     RowSums<Precision::Int8, kVectors>& sums, int32_t& linear) {
  [[maybe_unused]] constexpr uint32_t kFactors = kVectors * kSumLanes;
  const format::Field* field = model.fields + (kGlobal ? 0 : pass.first_entry);
  const uint32_t width = field->rows().width();
  const uint32_t id_count = field->size();
  const uint8_t* table = model.weights + field->rows().offset();
  const auto add_entry = [&](uint32_t id) EDGEFM_INLINE_LAMBDA {
    if (EDGEFM_UNLIKELY(id >= (kGlobal ? id_count : field->size()))) return false;
    if constexpr (!kGlobal) {
      const format::Table& rows = field++->rows();
      table = model.weights + rows.offset();
      if (!format::is_mixed(rows)) {
        const uint8_t* const stored = table + size_t{id} * rows.stride();
        linear += format::load_fixed_point_linear(stored);
        sums.add(stored + pass.first_factor, stored);
        return true;
      }
    }
    const MixedRow mixed(table, width, id);
    linear += mixed.get_linear();
#ifdef EDGEFM_HAS_MIXED_PRODUCTS
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v)
      sums.add_products(v, mixed.multiply(pass.first_factor + v * kSumLanes));
#else
    // RowSums reads the multiplier from the four bytes before its second argument.
    const int32_t header[] = {mixed.get_multiplier(), 0};
    ExpandedFactors<kFactors> expanded;
    mixed.expand(pass.first_factor, kFactors, expanded.factors);
#ifndef EDGEFM_EXPANDS_IN_VECTORS
    // Scalar RowSums rely on zeros from the width to the next multiple of 4.
    if (const uint32_t count = width - pass.first_factor;
        EDGEFM_UNLIKELY(count % 4 != 0) && count < kFactors) {
      uint8_t* const quad = expanded.factors + count / 4 * 4;
      format::store<4>(quad, format::load<uint32_t, 4>(quad) & ((1U << count % 4 * 8) - 1));
    }
#endif
    sums.add(expanded.factors, reinterpret_cast<const uint8_t*>(header + 1));
#endif
    return true;
  };
  const uint32_t* next = row.ids + pass.first_entry;
  const uint32_t* const end = next + pass.entry_count;
#ifdef EDGEFM_EXPANDS_IN_VECTORS
  if constexpr (kGlobal && kVectors == 1) {
    if (EDGEFM_UNLIKELY(pass.entry_count % 2 != 0) && !add_entry(*next++)) return false;
    for (; next != end; next += 2) {
      if (!add_entry(next[0]) || !add_entry(next[1])) return false;
    }
  }
#endif
  while (next != end) {
    if (!add_entry(*next++)) return false;
  }
  return true;
}

// The fast-path kernel, as compute_fm_fixed_point.
template <bool kGlobal, uint32_t kVectors>
EDGEFM_INLINE bool compute_fm_mixed(const ModelState& model, const edgefm_row& row,
                                    ScoreLanes& lanes) {
  RowSums<Precision::Int8, kVectors> sums;
  int32_t linear = 0;
  if (!is_one_hot(row) || EDGEFM_UNLIKELY(row.count > model.kernels.max_entry_count) ||
      !(kGlobal || is_in_order(row, model.field_count)) ||
      !add_mixed_entries<kGlobal>(model, row, {0, row.count, 0}, sums, linear)) {
    return false;
  }
  lanes = combine_fixed_point_sums(model, linear, sums.sum_squares(model.fields->rows().width()));
  return true;
}

// The entry loop of sum_long_row.
struct MixedEntries {
  template <uint32_t kVectors>
  static EDGEFM_INLINE bool add(const ModelState& model, const edgefm_row& row, uint32_t entry,
                                uint32_t count, uint32_t first,
                                RowSums<Precision::Int8, kVectors>& sums, int32_t& linear) {
    const MixedPass pass{entry, count, first};
    return model.global_ids ? add_mixed_entries<true>(model, row, pass, sums, linear)
                            : add_mixed_entries<false>(model, row, pass, sums, linear);
  }
};

// As PlainRows. Tables are int8 or mixed-width.
struct MixedRows {
  template <uint32_t kFactors, typename Body>
  static EDGEFM_INLINE void read(const ModelState& model, const format::Table& table,
                                 const uint8_t* stored, uint32_t first, const Body& body) {
    const uint8_t* factors = stored + first;
    ExpandedFactors<kFactors> expanded;
    if (format::is_mixed(table)) {
      MixedRow(model, table, stored).expand(first, kFactors, expanded.factors);
      factors = expanded.factors;
    }
    body(PrecisionTag<Precision::Int8>(), get_row_header(model, table, stored), factors, 0);
  }
};

// Any row of an FM.
template <uint32_t kVectors>
EDGEFM_INLINE float compute_fm_score_mixed(const ModelState& model, const edgefm_row& row,
                                           void* scratch) {
  float raw = 0;
  if (model.uniform && row.count <= kMaxFixedPointEntries && has_unit_values(row) &&
      has_positional_fields(model, row) &&
      sum_long_row<Precision::Int8, kVectors, MixedEntries>(model, row, raw)) {
    return raw;
  }
  constexpr uint32_t kFloatVectors = (kSpecialize ? 16 : 8) / kLanes;
  return compute_fm_score<compute_fm_terms_generic<kFloatVectors, MixedRows>>(model, row, scratch);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
