// Arithmetic for cores without an FPU. A soft-float operation spends most of its instructions on
// unpacking operands and on rounding. These values stay unpacked from a load to the next store.
#pragma once

#include <cstdint>

#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// mantissa * 2^(exponent - kUnitExponent). The mantissa lies in [-2^30, 2^30), so two can be added.
struct Scaled {
  int32_t mantissa;
  int32_t exponent;
};

// With this, a float keeps its own biased exponent.
constexpr int32_t kUnitExponent = 127 + 29;
// The exponent of infinity and NaN, too large for any later operation to bring back into range.
constexpr int32_t kNonFiniteExponent = 1 << 16;

EDGEFM_INLINE int32_t shift_left(int32_t x, int32_t bits) {
  return static_cast<int32_t>(static_cast<uint32_t>(x) << bits);
}

// `bits` is clamped to [0, 31].
EDGEFM_INLINE int32_t shift_right(int32_t x, int32_t bits) {
#ifdef __ARM_FEATURE_SAT
  __asm__("usat %0, #5, %1" : "=r"(bits) : "r"(bits));
  return x >> bits;
#else
  return x >> (bits < 0 ? 0 : bits > 31 ? 31 : bits);
#endif
}

// a * b / 2^32, to within 2.
EDGEFM_INLINE int32_t multiply_high(int32_t a, int32_t b) {
#if !defined(__arm__)
  return static_cast<int32_t>(int64_t{a} * b >> 32);
#elif __ARM_ARCH_ISA_THUMB == 1
  return (a >> 16) * (b >> 16) + ((a >> 16) * (b & 0xFFFF) >> 16) +
         ((b >> 16) * (a & 0xFFFF) >> 16);
#else
  // In a loop, GCC 12 widens an operand beforehand and then multiplies three times.
  int32_t low = 0;
  int32_t high = 0;
  __asm__("smull %0, %1, %2, %3" : "=r"(low), "=r"(high) : "r"(a), "r"(b));
  return high;
#endif
}

#if defined(__riscv) && !defined(__riscv_zbb)
struct LeadingZeroTable {
  uint8_t counts[256] = {};

  consteval LeadingZeroTable() {
    for (uint32_t byte = 1; byte < 256; ++byte)
      counts[byte] = static_cast<uint8_t>(__builtin_clz(byte << 24U));
  }
};
inline constexpr LeadingZeroTable kLeadingZeroTable;

// `x` is not 0. The core has no such instruction, and the library's function takes 15 and a call.
EDGEFM_INLINE int32_t count_leading_zeros(uint32_t x) {
  if (__builtin_expect(x >> 24U != 0, 1)) return kLeadingZeroTable.counts[x >> 24U];
  if (x >> 16U != 0) return 8 + kLeadingZeroTable.counts[x >> 16U];
  return x >> 8U != 0 ? 16 + kLeadingZeroTable.counts[x >> 8U] : 24 + kLeadingZeroTable.counts[x];
}
#else
EDGEFM_INLINE int32_t count_leading_zeros(uint32_t x) { return __builtin_clz(x); }
#endif

namespace inline_operations {

// Subnormal numbers become 0.
EDGEFM_INLINE Scaled unpack_float(int32_t bits) {
  const int32_t exponent = bits >> 23 & 0xFF;
  const int32_t sign = bits >> 31;
  if (exponent == 0) return {0, 0};
  const int32_t magnitude = ((bits & 0x7FFFFF) | 0x800000) << 6;
  return {(magnitude ^ sign) - sign, exponent == 0xFF ? kNonFiniteExponent : exponent};
}

// The bits of the nearest float. The mantissa may be any integer.
EDGEFM_INLINE int32_t pack_float(Scaled x) {
  const auto sign = static_cast<uint32_t>(x.mantissa >> 31);
  const uint32_t magnitude = (static_cast<uint32_t>(x.mantissa) ^ sign) - sign;
  if (magnitude == 0) return x.exponent > kNonFiniteExponent / 2 ? 0x7FC00000 : 0;
  const int32_t zeros = count_leading_zeros(magnitude);
  // One less than the float's, since the leading bit adds to it.
  const int32_t exponent = x.exponent + 1 - zeros;
  uint32_t bits =
      (static_cast<uint32_t>(exponent) << 23U) + (((magnitude << zeros >> 7U) + 1) >> 1U);
  if (__builtin_expect(static_cast<uint32_t>(exponent) >= 0xFE, 0)) {
    // A sum of infinities has an arbitrary sign. NaN keeps ReLU from hiding the overflow.
    if (exponent > kNonFiniteExponent / 2) return 0x7FC00000;
    bits = exponent < 0 ? 0 : 0x7F800000;
  }
  return static_cast<int32_t>(bits | sign << 31U);
}

// Shifts the mantissa to the top of its range, and adjusts the exponent.
EDGEFM_INLINE Scaled normalize(Scaled x) {
  const auto bits = static_cast<uint32_t>(x.mantissa);
  const int32_t sign_bit_count = count_leading_zeros((bits ^ bits << 1U) | 1U);
  return {shift_left(x.mantissa, sign_bit_count) >> 1, x.exponent + 1 - sign_bit_count};
}

// Has 2 or 3 significant bits fewer than its operands, of the 6 that they have over a float.
EDGEFM_INLINE Scaled multiply_scaled(Scaled a, Scaled b) {
  return {multiply_high(a.mantissa, b.mantissa), a.exponent + b.exponent + 32 - kUnitExponent};
}

// The result's mantissa may be out of range until it is normalized.
EDGEFM_INLINE Scaled add_unnormalized(Scaled a, Scaled b) {
  const int32_t exponent_difference = a.exponent - b.exponent;
  if (exponent_difference < 0)
    return {shift_right(a.mantissa, -exponent_difference) + b.mantissa, b.exponent};
  return {a.mantissa + shift_right(b.mantissa, exponent_difference), a.exponent};
}

}  // namespace inline_operations

// The operations are not inlined, which would double the size of the runtime. Values are passed
// as 64-bit integers, because a struct would be returned through the stack.
EDGEFM_INLINE uint64_t to_uint64(Scaled x) {
  return static_cast<uint32_t>(x.mantissa) | uint64_t{static_cast<uint32_t>(x.exponent)} << 32U;
}
EDGEFM_INLINE Scaled from_uint64(uint64_t x) {
  return {static_cast<int32_t>(x), static_cast<int32_t>(x >> 32U)};
}

template <auto kStep, typename... Packed>
__attribute__((noinline, const)) uint64_t call_out_of_line(Packed... operands) {
  return to_uint64(kStep(from_uint64(operands)...));
}
inline __attribute__((noinline, const)) uint64_t unpack_float_out_of_line(int32_t bits) {
  return to_uint64(inline_operations::unpack_float(bits));
}
inline __attribute__((noinline, const)) int32_t pack_float_out_of_line(uint64_t x) {
  return inline_operations::pack_float(from_uint64(x));
}

EDGEFM_INLINE Scaled unpack_float(int32_t bits) {
  return from_uint64(unpack_float_out_of_line(bits));
}
EDGEFM_INLINE int32_t pack_float(Scaled x) { return pack_float_out_of_line(to_uint64(x)); }
EDGEFM_INLINE Scaled normalize(Scaled x) {
  return from_uint64(call_out_of_line<inline_operations::normalize>(to_uint64(x)));
}
#ifdef __riscv
using inline_operations::multiply_scaled;  // shorter than its call
#else
EDGEFM_INLINE Scaled multiply_scaled(Scaled a, Scaled b) {
  return from_uint64(
      call_out_of_line<inline_operations::multiply_scaled>(to_uint64(a), to_uint64(b)));
}
#endif
EDGEFM_INLINE Scaled add_unnormalized(Scaled a, Scaled b) {
  return from_uint64(
      call_out_of_line<inline_operations::add_unnormalized>(to_uint64(a), to_uint64(b)));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
