// The integer vectors of x86 and NEON. simd/portable/layer_ints.h specifies them.
#pragma once

#include "simd/common/eigen_floats.h"

namespace edgefm::runtime::EDGEFM_ISA {

using IntVector = int32_t __attribute__((vector_size(4 * kLanes)));
using UnsignedIntVector = UintVector;
constexpr uint32_t kIntLanes = kLanes;
constexpr uint32_t kUnitStep = 16;

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/common/int_operators.h"
