// ItemDots at any x86 vector width. simd/portable/item_dots.h specifies it.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

// If kCoarse, the query's low digits are left out.
template <bool kCoarse>
class DigitDots {
 public:
  static constexpr uint32_t kVectorsPerPass = 4;

  EDGEFM_INLINE void initialize(int32_t offset) { sums_ = EDGEFM_X86(set1_epi32)(offset); }
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const { return to_floats(sums_); }

  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    Ints high = {};
    Ints low = {};
    EDGEFM_UNROLL
    for (size_t q = 0; q < kCount; ++q) {
      Ints bytes = load<Ints>(items + q * kItemQuadBytes);
      // Prevents GCC from loading `bytes` again for each digit.
      if constexpr (!kCoarse) __asm__("" : "+v"(bytes));
      high = add_digits(high, bytes, quad[q].high);
      if constexpr (!kCoarse) low = add_digits(low, bytes, quad[q].low);
      // Prevents GCC from reassociating the sums and spilling the digits.
      __asm__("" : "+v"(high));
      if constexpr (!kCoarse) __asm__("" : "+v"(low));
    }
    sums_ = EDGEFM_X86(add_epi32)(sums_, widen_weighted<kHighDigit>(high));
    if constexpr (!kCoarse) sums_ = EDGEFM_X86(add_epi32)(sums_, widen_weighted<1>(low));
  }

 private:
  // Sums have 32 bits with VNNI, and otherwise 16.
  static EDGEFM_INLINE Ints add_digits(Ints sums, Ints bytes, const int8_t* four) {
    const Ints digits = EDGEFM_X86(set1_epi32)(load<int32_t>(four));
    if constexpr (kHasVnni) return add_products(sums, bytes, digits);
    return EDGEFM_X86(add_epi16)(sums, EDGEFM_X86(maddubs_epi16)(bytes, digits));
  }

  template <int16_t kWeight>
  static EDGEFM_INLINE Ints widen_weighted(Ints sums) {
    if constexpr (kHasVnni)
      return reinterpret_cast<Ints>(reinterpret_cast<UintVector>(sums) * uint32_t{kWeight});
    return EDGEFM_X86(madd_epi16)(sums, EDGEFM_X86(set1_epi16)(kWeight));
  }

  Ints sums_;
};

using ItemDots = DigitDots<false>;

#define EDGEFM_HAS_COARSE_DOTS
using CoarseItemDots = DigitDots<true>;

}  // namespace edgefm::runtime::EDGEFM_ISA
