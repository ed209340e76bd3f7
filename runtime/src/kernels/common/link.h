// Converts a model's terms to the caller's output: normalization, link and clamp.
#pragma once

#include "base/logistic_table.h"
#include "kernels/common/math.h"
#include "model/entries.h"

namespace edgefm::runtime::EDGEFM_ISA {

// The linear and pair terms of a row of an FM or an FFM, before normalization and without the bias.
struct ScoreTerms {
  float linear;
  float pairs;
};

// Returns the raw score of a normalized model. `squares` is the sum of the row's squared values.
inline float normalize_terms(const ModelState& model, float linear, float pairs, float squares) {
  if (!is_finite(squares)) return squares;
  const float inverse_length = squares > 0 ? inverse_sqrt(squares) : 1;
  return model.bias + multiply_by_power(linear, inverse_length, model.linear_norm_power) +
         multiply_by_power(pairs, inverse_length, model.pair_norm_power);
}

// Adding this constant rounds to the nearest segment index, in the float's low mantissa bits.
constexpr float kSegmentRoundingBias = 0x1.8p23F + LogisticTable::kCenterSegment;
constexpr uint32_t kFirstSegmentBits = 0x4B400000;
constexpr float kSegmentDensity = LogisticTable::kSegmentsPerUnit;

// Estrin's scheme: a latency of two multiplications, against three for Horner's.
template <typename T>
EDGEFM_INLINE T evaluate_logistic_segment(const T* segment, const T& x, const T& rounded) {
  const T r = mul_add(sub(rounded, constant<T>(kSegmentRoundingBias)),
                      constant<T>(-1 / kSegmentDensity), x);
  return mul_add(mul_add(segment[3], r, segment[2]), mul(r, r), mul_add(segment[1], r, segment[0]));
}

// Sets `y` to logistic(x). Returns false if `x` is outside the table or not finite.
EDGEFM_INLINE bool look_up_logistic(float x, float& y) {
  const float rounded = mul_add(x, kSegmentDensity, kSegmentRoundingBias);
  const uint32_t index = format::bit_cast<uint32_t>(rounded) - kFirstSegmentBits;
  if (__builtin_expect(index >= LogisticTable::kSegmentCount, 0)) return false;
  y = evaluate_logistic_segment(kLogisticTable.segments[index], x, rounded);
  return true;
}

inline __attribute__((noinline)) float predict(const ModelState& model, float raw) {
  float linked = raw;
  if (model.link == format::Link::Probit) linked = normal_cdf(raw);
  if (model.link == format::Link::Logistic && !(kSpecialize && look_up_logistic(raw, linked)))
    linked = sigmoid(raw);
  return min(max(linked, model.clamp_low), model.clamp_high);
}

inline __attribute__((noinline)) edgefm_status finalize_score_generic(const ModelState& model,
                                                                      const edgefm_row& row,
                                                                      float raw, Output output,
                                                                      float* score) {
  if (!is_finite(raw)) return diagnose_row(row);
  *score = output == Output::kRaw ? raw : predict(model, raw);
  return EDGEFM_OK;
}

// The final step of every row kernel.
EDGEFM_INLINE edgefm_status finalize_score(const ModelState& model, const edgefm_row& row,
                                           float raw, Output output, float* score) {
  if (kSpecialize &&
      __builtin_expect(output == Output::kPrediction && model.is_unclamped_logistic &&
                           look_up_logistic(raw, *score),
                       1)) {
    return EDGEFM_OK;
  }
  return finalize_score_generic(model, row, raw, output, score);
}

inline __attribute__((noinline)) edgefm_status finalize_normalized_terms(
    const ModelState& model, const edgefm_row& row, ScoreTerms terms, Output output, float* score) {
  if (output == Output::kTerms) {
    score[0] = terms.linear;
    score[1] = terms.pairs;
    return EDGEFM_OK;
  }
  float squares = row.values == nullptr ? static_cast<float>(row.count) : 0;
  for (uint32_t i = 0; row.values != nullptr && i < row.count; ++i) {
    squares = mul_add(row.values[i], row.values[i], squares);
  }
  const float raw = normalize_terms(model, terms.linear, terms.pairs, squares);
  return finalize_score(model, row, raw, output, score);
}

// The final step of a row kernel that returns terms.
EDGEFM_INLINE edgefm_status finalize_terms(const ModelState& model, const edgefm_row& row,
                                           ScoreTerms terms, Output output, float* score) {
  if (model.is_normalized()) return finalize_normalized_terms(model, row, terms, output, score);
  return finalize_score(model, row, model.bias + terms.linear + terms.pairs, output, score);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
