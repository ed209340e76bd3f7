// Unaligned loads and bit operations that are inlined at every optimization level.
#pragma once

#include <cstddef>
#include <cstdint>

// Kernels for several instruction sets include this; an out-of-line copy could serve the wrong one.
#define EDGEFM_INLINE inline __attribute__((always_inline))
#define EDGEFM_INLINE_LAMBDA __attribute__((always_inline))
// For a loop over registers.
#define EDGEFM_UNROLL _Pragma("GCC unroll 16")

namespace edgefm::format {

// A T of any dynamic type, at a multiple of kAlignment. Unlike memcpy, accessing it is never a
// call.
template <typename T, size_t kAlignment>
struct __attribute__((packed, aligned(kAlignment), may_alias)) Packed {
  T value;
};

template <typename T, size_t kAlignment = 1>
EDGEFM_INLINE T load(const void* address) {
  return static_cast<const Packed<T, kAlignment>*>(address)->value;
}

template <size_t kAlignment = 1, typename T>
EDGEFM_INLINE void store(void* address, T value) {
  static_cast<Packed<T, kAlignment>*>(address)->value = value;
}

template <typename To, typename From>
EDGEFM_INLINE To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

EDGEFM_INLINE uint32_t count_bits(uint32_t bits) {
  bits -= (bits >> 1U) & 0x55555555U;
  bits = (bits & 0x33333333U) + ((bits >> 2U) & 0x33333333U);
  return (((bits + (bits >> 4U)) & 0x0F0F0F0FU) * 0x01010101U) >> 24U;
}

}  // namespace edgefm::format
