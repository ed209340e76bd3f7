// Primitives for every back end whose IntVector has efficient built-in operators.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

// On armv7, GCC would expand a memcpy of a vector to a load and a store for each lane.
using WordAlignedInts __attribute__((aligned(4), may_alias)) = IntVector;

EDGEFM_INLINE IntVector load_ints(const int32_t* from) {
  return *reinterpret_cast<const WordAlignedInts*>(from);
}
EDGEFM_INLINE void store_ints(int32_t* to, IntVector x) {
  *reinterpret_cast<WordAlignedInts*>(to) = x;
}

// a * b + c. It wraps, so that overflow in a malformed model is defined.
EDGEFM_INLINE IntVector multiply_add_ints(IntVector a, int32_t b, IntVector c) {
  using format::bit_cast;
  return bit_cast<IntVector>(bit_cast<UnsignedIntVector>(a) * static_cast<uint32_t>(b) +
                             bit_cast<UnsignedIntVector>(c));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
