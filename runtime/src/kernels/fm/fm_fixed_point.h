// The linear and pair terms of a uniform model with folded fixed-point rows, for one-hot rows:
//
//   raw = bias + linear unit * (sum of linear weights) + factor unit^2 / 2 * norm(sum of rows)^2
//
// Both sums are integers.
#pragma once

#include <algorithm>

#include "kernels/common/stored_values.h"
#include "kernels/fm/table_row_loop.h"
#include "simd/common/wide_integers.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Keeps the sum of a factor within 2^29, and that of 16 squares within 2^62.
constexpr uint32_t kMaxFixedPointEntries = 0x7FFF;

EDGEFM_INLINE ScoreLanes combine_fixed_point_sums(const ModelState& model, int32_t linear,
                                                  const ScoreLanes& squares) {
  const float shared = mul_add(static_cast<float>(linear), model.kernels.linear_gain, model.bias);
  return mul_add(squares, constant<ScoreLanes>(model.kernels.pair_gain),
                 constant<ScoreLanes>(kScoreLanes == 1 ? shared : shared * (1.0F / kScoreLanes)));
}

// For a row with positional fields and at most `max_entry_count` entries, whose sums stay in
// registers. kVectors covers the factors. Returns false at an unknown id.
template <Precision kPrecision, uint32_t kVectors, IdLoop kLoop>
EDGEFM_INLINE bool sum_short_row(const ModelState& model, const edgefm_row& row,
                                 ScoreLanes& lanes) {
  RowSums<kPrecision, kVectors> sums;
  int32_t linear = 0;
  const auto add_row = [&](const uint8_t* stored, uint32_t /*chain*/) EDGEFM_INLINE_LAMBDA {
    linear += format::load_fixed_point_linear(stored);
    sums.add(stored, stored);
  };
  if (!for_each_table_row<kLoop>(model, row, 0, row.count, add_row)) return false;
  lanes = combine_fixed_point_sums(model, linear, sums.sum_squares(model.fields->rows().width()));
  return true;
}

template <uint32_t kCount>
EDGEFM_INLINE ScoreLanes sum_squared_totals(const int32_t* totals) {
#ifdef EDGEFM_SPECIALIZE
  Floats squares = splat(0);
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kCount; i += kLanes)
    squares = mul_add(widen_int32(totals + i), widen_int32(totals + i), squares);
  return squares;
#else
  uint64_t squares = 0;  // unsigned, so that overflow in a malformed model is defined
#pragma GCC unroll 1
  for (uint32_t i = 0; i < kCount; ++i)
    squares += static_cast<uint64_t>(int64_t{totals[i]} * totals[i]);
  return convert_to_float(squares);
#endif
}

// As sum_short_row, for up to kMaxFixedPointEntries entries and any number of factors. It widens
// the sums after every `max_entry_count` entries. `Entries`, if given, replaces the entry loop.
template <Precision kPrecision, uint32_t kVectors, typename Entries = void>
__attribute__((noinline)) bool sum_long_row(const ModelState& model, const edgefm_row& row,
                                            float& raw) {
  constexpr uint32_t kFactors = kVectors * kSumLanes;
  const uint32_t width = model.fields->rows().width();
  ScoreLanes squares{};
  int32_t linear = 0;
  for (uint32_t first = 0; first < width; first += kFactors) {
    alignas(IntVector) int32_t totals[kFactors];
    linear = 0;
    for (uint32_t entry = 0;;) {
      const uint32_t count = std::min(row.count - entry, model.kernels.max_entry_count);
      RowSums<kPrecision, kVectors> sums;
      const auto add_row = [&](const uint8_t* stored, uint32_t /*chain*/) EDGEFM_INLINE_LAMBDA {
        linear += format::load_fixed_point_linear(stored);
        sums.add(offset_factors<kPrecision>(stored, first), stored);
      };
      if constexpr (!std::is_void_v<Entries>) {
        if (!Entries::add(model, row, entry, count, first, sums, linear)) return false;
      } else if (!for_each_table_row<kSpecialize ? IdLoop::kBoth : IdLoop::kEither>(
                     model, row, entry, count, add_row)) {
        return false;
      }
      if (__builtin_expect(count == row.count, !kSpecialize)) {
        squares = add(squares, sums.sum_squares(width - first));
        break;
      }
      if (entry == 0) {
        EDGEFM_UNROLL
        for (uint32_t i = 0; i < kFactors; i += kIntLanes) store_ints(totals + i, IntVector{});
      }
      sums.add_to(totals, width - first);
      entry += count;
      if (entry != row.count) continue;
      squares = add(squares, sum_squared_totals<kFactors>(totals));
      break;
    }
  }
  raw = sum_score_lanes(combine_fixed_point_sums(model, linear, squares));
  return true;
}

// The fast-path kernel. `row` need not have passed check_row.
template <Precision kPrecision, uint32_t kVectors, IdLoop kLoop>
EDGEFM_INLINE bool compute_fm_fixed_point(const ModelState& model, const edgefm_row& row,
                                          ScoreLanes& lanes) {
  return is_one_hot(row) && !EDGEFM_UNLIKELY(row.count > model.kernels.max_entry_count) &&
         (kLoop == IdLoop::kGlobal ||
          (kLoop == IdLoop::kPerField ? is_in_order(row, model.field_count)
                                      : has_positional_fields(model, row))) &&
         sum_short_row<kPrecision, kVectors, kLoop>(model, row, lanes);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
