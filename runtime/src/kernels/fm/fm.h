// Linear models and FM.
#pragma once

#include <algorithm>

#include "kernels/common/drivers.h"
#include "kernels/fm/fm_fixed_point.h"
#include "kernels/fm/fm_one_hot.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Reads the rows of a model without mixed-width tables.
struct PlainRows {
  // Calls body(precision tag, header, factors, index of factor `first` among those).
  template <uint32_t kFactors, typename Body>
  static EDGEFM_INLINE void read(const ModelState& model, const format::Table& table,
                                 const uint8_t* stored, uint32_t first, const Body& body) {
    with_precision(table.precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
      body(tag,
           format::load_row_header(tag, format::find_fixed_point_units(model.weights, table),
                                   stored),
           stored, first);
    });
  }
};

// Accepts any row of any FM whose tables `Rows` reads.
template <uint32_t kVectors, typename Rows = PlainRows>
__attribute__((noinline)) ScoreTerms compute_fm_terms_generic(const ModelState& model,
                                                              const edgefm_row& row,
                                                              void* /*scratch*/) {
  const uint32_t width = model.fields->rows().width();
  float linear = 0;
  float pairs = 0;
  uint32_t first = 0;
  do {
    FmSums<kVectors> sums;
    const bool sums_linear = !kSoftFloats || first == 0;
    if (sums_linear) linear = 0;
    for (uint32_t i = 0; i < row.count; ++i) {
      const float value = get_entry_value(row, i);
      const format::Field* field = find_field_descriptor(model, get_entry_field(row, i));
      const uint32_t id = field != nullptr ? resolve_id(*field, row.ids[i]) : format::kNone;
      if (id == format::kNone) {
        linear += propagate_non_finite(value);
        continue;
      }
      const format::Table& table = field->rows();
      const auto add_entry = [&](auto tag, const format::RowHeader& header, const uint8_t* factors,
                                 uint32_t index) EDGEFM_INLINE_LAMBDA {
        if (sums_linear) linear = mul_add(value, header.linear, linear);
        // An f16 row of no factors has an odd size, so a load would be unaligned.
        if (!kSpecialize && tag == Precision::F16 && width == 0) return;
        sums.template add_entry<tag>(factors, index, header.scale, value, table.folded());
      };
      Rows::template read<kVectors * kLanes>(model, table, get_table_row(model, table, id), first,
                                             add_entry);
    }
    pairs += sum_score_lanes(sums.template sum_pairs<false>(width - first));
    first += kVectors * kLanes;
  } while (first < width);
  return {linear, pairs};
}

// The generic kernel keeps two accumulators per factor, and a Cortex-M core has registers for 16.
constexpr uint32_t get_generic_vector_count(uint32_t vector_count) {
  return kSpecialize ? std::max<uint32_t>(vector_count, 1) : 8 / kLanes;
}

// Any row of a uniform FM. Rows with positional fields and known ids have a loop of their own.
template <Precision kPrecision, uint32_t kVectors, bool kFixedPoint>
__attribute__((noinline)) ScoreTerms compute_fm_terms_uniform(const ModelState& model,
                                                              const edgefm_row& row,
                                                              void* scratch) {
  constexpr TermsKernel kGeneric = compute_fm_terms_generic<get_generic_vector_count(kVectors)>;
  if (!has_positional_fields(model, row)) return kGeneric(model, row, scratch);
  const format::Table& table = model.fields->rows();
  const format::FixedPointUnits units =
      kFixedPoint ? format::get_fixed_point_units(model.weights, table) : format::FixedPointUnits{};
  const uint32_t width = table.width();
  const bool folded = table.folded();
  ScoreTerms terms{};
  uint32_t first = 0;
  do {
    FmSums<kVectors> sums;
    terms.linear = 0;
    static constexpr float kOne = 1;
    const float* value = row.values != nullptr ? row.values : &kOne;
    const size_t value_step = row.values != nullptr ? 1 : 0;
    const auto add_row = [&](const uint8_t* stored, uint32_t /*chain*/) EDGEFM_INLINE_LAMBDA {
      const format::RowHeader header =
          format::load_row_header(kPrecision, kFixedPoint ? &units : nullptr, stored);
      terms.linear = mul_add(*value, header.linear, terms.linear);
      sums.template add_entry<kPrecision>(stored, first, header.scale, *value, folded);
      value += value_step;
    };
    if (!for_each_table_row<IdLoop::kEither>(model, row, 0, row.count, add_row))
      return kGeneric(model, row, scratch);
    terms.pairs += sum_score_lanes(sums.template sum_pairs<false>(width - first));
    first += kVectors * kLanes;
  } while (kVectors == kMaxVectors && first < width);
  return terms;
}

// Any row of an FM without normalization, by `kComputeTerms`.
template <TermsKernel kComputeTerms>
EDGEFM_INLINE float compute_fm_score(const ModelState& model, const edgefm_row& row,
                                     void* scratch) {
  const ScoreTerms terms = kComputeTerms(model, row, scratch);
  return model.bias + terms.linear + terms.pairs;
}

// Any row of a uniform FM with folded fixed-point rows. `kComputeTerms` takes those that are not
// one-hot.
template <Precision kPrecision, uint32_t kVectors, TermsKernel kComputeTerms>
EDGEFM_INLINE float compute_fm_score_fixed_point(const ModelState& model, const edgefm_row& row,
                                                 void* scratch) {
  float raw = 0;
  if (row.count <= kMaxFixedPointEntries && has_unit_values(row) &&
      has_positional_fields(model, row) && sum_long_row<kPrecision, kVectors>(model, row, raw)) {
    return raw;
  }
  return compute_fm_score<kComputeTerms>(model, row, scratch);
}

// A back end that does not specialize has no float kernel for fewer vectors than this.
constexpr uint32_t kBlockVectors = std::min(kMaxVectors, format::kBlock / kLanes);

}  // namespace edgefm::runtime::EDGEFM_ISA
