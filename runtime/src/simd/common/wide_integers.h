#pragma once

#include <cstdint>

#include "bits.h"

namespace edgefm::runtime::EDGEFM_ISA {

// A cast from 64 bits would link a library function into firmware.
EDGEFM_INLINE float convert_to_float(int64_t x) {
  const auto low = static_cast<int32_t>(x);
  const auto high = static_cast<int32_t>((x >> 32) - (low >> 31));
  return static_cast<float>(high) * 0x1p32F + static_cast<float>(low);
}

EDGEFM_INLINE float convert_to_float(uint64_t x) {
  return mul_add(static_cast<float>(static_cast<uint32_t>(x >> 32U)), 0x1p32F,
                 static_cast<float>(static_cast<uint32_t>(x)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
