// Float array functions for code outside the kernels, optimized for size.
#pragma once

#include <cstdint>

#include "base/strict_float.h"
#include "base/target.h"

namespace edgefm::runtime {

inline float dot(const float* a, const float* b, uint32_t count) {
  float sum = 0;
  for (uint32_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

// A microcontroller's C library often copies and fills one byte at a time.
#ifdef EDGEFM_MICROCONTROLLER
void copy_floats(const float* from, uint32_t count, float* to);
void zero_floats(float* values, uint32_t count);
#else
inline void copy_floats(const float* from, uint32_t count, float* to) {
  __builtin_memcpy(to, from, count * sizeof(float));
}

inline void zero_floats(float* values, uint32_t count) {
  __builtin_memset(values, 0, count * sizeof(float));
}
#endif

bool are_all_finite(const float* values, uint32_t count);

}  // namespace edgefm::runtime
