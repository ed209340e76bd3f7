// The reciprocal square root, without libm on cores that have no FPU.
#pragma once

#include <cstdint>

#include "base/target.h"
#include "bits.h"

namespace edgefm::runtime {

// x is positive.
EDGEFM_INLINE float inverse_sqrt(float x) {
#ifdef EDGEFM_SOFT_FLOAT
  // Newton's method. The initial estimate is within 4%, and each iteration squares the error.
  auto y = format::bit_cast<float>(0x5F376400U - (format::bit_cast<uint32_t>(x) >> 1U));
  for (int step = 0; step < 3; ++step) y *= 1.5F - 0.5F * x * y * y;
  return y;
#else
  return 1 / __builtin_sqrtf(x);
#endif
}

}  // namespace edgefm::runtime
