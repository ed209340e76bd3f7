// Elementary functions for both floats and vectors. They avoid linking libm into firmware, and make
// single-row and batch results bit-identical.
#pragma once

#include <type_traits>

#include "base/inverse_sqrt.h"
#include "base/target.h"
#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

EDGEFM_INLINE float add(float a, float b) { return a + b; }
EDGEFM_INLINE float sub(float a, float b) { return a - b; }
EDGEFM_INLINE float mul(float a, float b) { return a * b; }
EDGEFM_INLINE float div(float a, float b) { return a / b; }
EDGEFM_INLINE float min(float a, float b) { return b < a ? b : a; }
EDGEFM_INLINE float max(float a, float b) { return a < b ? b : a; }
EDGEFM_INLINE float add_to_exponent(float x, float power) {
  return format::bit_cast<float>(format::bit_cast<uint32_t>(x) +
                                 (format::bit_cast<uint32_t>(power) << 23U));
}

template <typename T>
EDGEFM_INLINE T constant(float x) {
  if constexpr (std::is_same_v<T, float>) {
    return x;
  } else {
    return splat(x);
  }
}

// Returns x * factor^power. Multiplies repeatedly, because factor^power alone can overflow where
// the product does not.
template <typename T>
EDGEFM_INLINE T multiply_by_power(T x, const T& factor, uint32_t power) {
  for (uint32_t i = 0; i < power; ++i) x = mul(x, factor);
  return x;
}

// Returns exp(-x) with a relative error under 3e-7, after clamping x to [-80, 80].
template <typename T>
EDGEFM_INLINE T compute_negative_exp(const T& unclamped) {
  constexpr float kRoundingBias = 0x1.8p23F;  // rounds to an integer in the low mantissa bits
  const T x = min(max(unclamped, constant<T>(-80)), constant<T>(80));
  const T power = mul_add(x, constant<T>(-1.44269504F), constant<T>(kRoundingBias));
  const T n = sub(power, constant<T>(kRoundingBias));
  // ln 2 is split in two; the high part has few enough bits that its product with n is exact.
  const T r = mul_add(n, constant<T>(-2.12194440e-4F), mul_add(n, constant<T>(0.693359375F), x));
  T sum = constant<T>(-8.29765508e-3F);
  sum = mul_add(sum, r, constant<T>(4.19153820e-2F));
  sum = mul_add(sum, r, constant<T>(-1.66675747e-1F));
  sum = mul_add(sum, r, constant<T>(4.99988949e-1F));
  sum = mul_add(sum, r, constant<T>(-9.99999692e-1F));
  return add_to_exponent(mul_add(sum, r, constant<T>(1)), power);
}

#ifdef EDGEFM_MICROCONTROLLER
// One copy serves both links.
EDGEFM_SHARED float compute_negative_exp(float x) { return compute_negative_exp<float>(x); }
#endif

template <typename T>
EDGEFM_INLINE T sigmoid(const T& x) {
  return div(constant<T>(1), add(constant<T>(1), compute_negative_exp(x)));
}

// The normal distribution function, within 2e-7: Abramowitz and Stegun, formula 26.2.17.
inline float normal_cdf(float x) {
  const float t = 1 / mul_add(0.2316419F, __builtin_fabsf(x), 1);
  float sum = 0;
  for (const float b : {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
    sum = (sum + b) * t;
  }
  const float tail = 0.39894228F * compute_negative_exp(0.5F * x * x) * sum;
  return x < 0 ? tail : 1 - tail;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
