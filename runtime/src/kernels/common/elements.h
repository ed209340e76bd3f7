// The floats that a simple loop takes at a time: a vector or, on a microcontroller's scalar FPU,
// one float, which is as fast there and takes a quarter of the code.
#pragma once

#include "kernels/common/math.h"

namespace edgefm::runtime::EDGEFM_ISA {

#ifdef EDGEFM_TARGET_DSP
using Elements = float;
constexpr uint32_t kElementCount = 1;
EDGEFM_INLINE float load_elements(const float* from) { return *from; }
EDGEFM_INLINE void store_floats(float* to, float x) { *to = x; }
EDGEFM_INLINE float reduce_min(float x) { return x; }
EDGEFM_INLINE float reduce_max(float x) { return x; }
#else
using Elements = Floats;
constexpr uint32_t kElementCount = kLanes;
EDGEFM_INLINE Floats load_elements(const float* from) { return load_floats(from); }
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
