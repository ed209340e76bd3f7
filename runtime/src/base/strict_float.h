// Stops a build whose options change IEEE 754 arithmetic. The kernels round by adding and
// subtracting a constant, and detect invalid input by NaN propagation; -ffast-math removes both.
// The project's own builds append the options of packaging/float_options.cmake, which pass.
#pragma once

#include "soft_float.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "edgefm requires IEEE 754 arithmetic: append -fno-fast-math to its compiler options"
#endif

// 16 and 32 differ from 0 only for _Float16.
#if __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16 && __FLT_EVAL_METHOD__ != 32
#error "edgefm requires IEEE 754 arithmetic without excess precision: append -msse2 -mfpmath=sse"
#endif

static_assert(sizeof(1.0) == 8,
              "edgefm requires IEEE 754 double constants: append -fno-single-precision-constant");

// Clang defines no macro for -fassociative-math, -freciprocal-math or -fno-honor-nans, but rejects
// the marked lines under them. The function is never called.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#if __has_warning("-Wnan-infinity-disabled")
#pragma clang diagnostic error "-Wnan-infinity-disabled"
#endif
namespace edgefm::runtime {
inline bool reject_unsafe_math_options(float x) {
#if __clang_major__ >= 15
#pragma clang fp eval_method(source)  // edgefm requires IEEE 754: append -fno-fast-math
#else
#pragma float_control(except, on)  // edgefm requires IEEE 754: append -fno-fast-math
#endif
  return __builtin_isnan(x) || __builtin_isinf(x);  // edgefm requires IEEE 754: -fno-fast-math
}
}  // namespace edgefm::runtime
#pragma clang diagnostic pop
#endif
