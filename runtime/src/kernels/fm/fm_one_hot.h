// The fast-path kernel of a uniform FM whose rows have float scales: one-hot rows of known ids.
#pragma once

#include "kernels/fm/fm_sums.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Rows other than f32 must be folded. Unless kMultiplePasses, kVectors covers the factors.
template <Precision kPrecision, uint32_t kVectors, bool kMultiplePasses>
EDGEFM_INLINE bool compute_fm_one_hot(const ModelState& model, const edgefm_row& row,
                                      ScoreLanes& lanes) {
  if (!is_one_hot(row) || !has_positional_fields(model, row)) return false;
  constexpr size_t kAlignment = format::count_factor_bytes(kPrecision, 1);
  const uint32_t width = model.fields->rows().width();
  constexpr IdLoop kLoop = kSpecialize && !kMultiplePasses ? IdLoop::kBoth : IdLoop::kEither;
  uint32_t first = 0;
  if constexpr (kMultiplePasses) lanes = constant<ScoreLanes>(0);
  do {
    // Two accumulators halve the dependency chain. With kVectors > 1, the vectors are already
    // independent chains.
    FmSums<kVectors> sums[kSpecialize ? 2 : 1];
    float linear[2] = {model.bias, 0};
    const auto add_row = [&](const uint8_t* stored, uint32_t chain) EDGEFM_INLINE_LAMBDA {
      if (!kSoftFloats || first == 0) linear[chain] += format::load_row_linear<kAlignment>(stored);
      sums[kVectors == 1 ? chain : 0].template add_one_hot_entry<kPrecision>(stored, first);
    };
    if (!for_each_table_row<kLoop>(model, row, 0, row.count, add_row)) return false;
    if constexpr (kSpecialize && kVectors == 1) sums[0].template merge<kPrecision>(sums[1]);
    if (first == 0)
      lanes = constant<ScoreLanes>(kSpecialize ? (linear[0] + linear[1]) * (1.0F / kScoreLanes)
                                               : linear[0]);
    if constexpr (kVectors != 0) {
      lanes = mul_add(sums[0].template sum_pairs<kPrecision != Precision::F32>(width - first),
                      constant<ScoreLanes>(kPrecision == Precision::F32 ? 1 : 0.5F), lanes);
    }
    first += kVectors * kLanes;
  } while (kMultiplePasses && first < width);
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
