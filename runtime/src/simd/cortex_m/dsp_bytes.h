// Products of bytes on the DSP extension, which every core with Helium has too.
#pragma once

#include <arm_acle.h>

#include <cstdint>

#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Sign-extends bytes 1 and 3 of `word` to halfwords. No intrinsic exposes the rotate operand.
EDGEFM_INLINE int32_t odd_signed_bytes(uint32_t word) {
  int32_t halves = 0;
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(word));
  return halves;
}

EDGEFM_INLINE int32_t dot_bytes(uint32_t a, uint32_t b) {
  const int32_t even =
      __smuad(__sxtb16(static_cast<int32_t>(a)), __sxtb16(static_cast<int32_t>(b)));
  return __smlad(odd_signed_bytes(a), odd_signed_bytes(b), even);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
