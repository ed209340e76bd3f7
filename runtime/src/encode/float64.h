// Comparisons and conversions of float64 numbers by integer instructions. Most Cortex-M cores have
// no double-precision unit, and the compiler's routines for these are larger and slower.
#pragma once

#include <cstdint>

#include "bits.h"

namespace edgefm::runtime {

constexpr double kInfinity = __builtin_huge_val();
constexpr double kMaxExactInteger = 0x1p53;

EDGEFM_INLINE int64_t get_magnitude_bits(double number) {
  return static_cast<int64_t>(format::bit_cast<uint64_t>(number) << 1U >> 1U);
}

EDGEFM_INLINE bool has_sign_bit(double number) { return format::bit_cast<int64_t>(number) < 0; }

// False for NaN.
EDGEFM_INLINE bool is_magnitude_below(double number, double limit) {
  return get_magnitude_bits(number) < get_magnitude_bits(limit);
}

EDGEFM_INLINE bool is_finite_number(double number) {
  return static_cast<uint32_t>(format::bit_cast<uint64_t>(number) >> 32U) << 1U < 0xFFE00000U;
}

EDGEFM_INLINE bool is_nan(double number) { return is_magnitude_below(kInfinity, number); }

EDGEFM_INLINE bool is_negative(double number) {
  return has_sign_bit(number) && get_magnitude_bits(number) != 0;
}

// Compares one number with several others. None is NaN.
class Comparand {
 public:
  // As unsigned integers, the bits of non-negative numbers ascend, and those of negative ones
  // descend.
  EDGEFM_INLINE explicit Comparand(double number)
      : mask_(is_negative(number) ? ~uint64_t{0} : uint64_t{1} << 63U),
        order_(static_cast<uint64_t>(get_magnitude_bits(number)) ^ mask_ ^ (mask_ << 63U)) {}

  EDGEFM_INLINE bool is_at_least(double other) const {
    return (format::bit_cast<uint64_t>(other) ^ mask_) <= order_;
  }

 private:
  uint64_t mask_;
  uint64_t order_;
};

// The magnitude of `number` is below kMaxExactInteger.
inline int64_t truncate_to_integer(double number) {
  constexpr uint32_t kFractionBits = 52;
  constexpr uint64_t kLeadingBit = uint64_t{1} << kFractionBits;
  if (is_magnitude_below(number, 1)) return 0;
  const auto bits = static_cast<uint64_t>(get_magnitude_bits(number));
  const uint32_t exponent = static_cast<uint32_t>(bits >> kFractionBits) - 1023;
  const auto magnitude =
      static_cast<int64_t>((bits % kLeadingBit + kLeadingBit) >> (kFractionBits - exponent));
  return has_sign_bit(number) ? -magnitude : magnitude;
}

}  // namespace edgefm::runtime
