#define EDGEFM_DEFINES_FLOAT_ROUTINES
#include "base/soft_float.h"

#ifdef EDGEFM_HAS_FLOAT_ROUTINES

#include <cstdint>

#include "bits.h"

namespace {

using edgefm::format::bit_cast;

constexpr uint32_t kSignBit = 1U << 31U;
constexpr uint32_t kNormalExponentCount = 254;

EDGEFM_INLINE uint32_t get_exponent(uint32_t bits) { return bits << 1U >> 24U; }
EDGEFM_INLINE bool is_normal(uint32_t bits) {
  return get_exponent(bits) - 1 < kNormalExponentCount;
}
EDGEFM_INLINE bool is_zero(uint32_t bits) { return bits << 1U == 0; }

// The significand of a normal number, with its leading bit at bit 31.
EDGEFM_INLINE uint32_t get_significand(uint32_t bits) { return bits << 8U | kSignBit; }

// Rounds to nearest, with ties to even. `significand` has its leading bit at bit 31, and that bit
// adds 1 to `exponent`. A carry out of the largest exponent gives infinity.
EDGEFM_INLINE float round_to_float(uint32_t sign, uint32_t exponent, uint32_t significand) {
  const uint32_t truncated = significand >> 8U;
  const uint32_t rounds_up = (significand << 24U | (truncated & 1U)) > kSignBit ? 1 : 0;
  return bit_cast<float>(sign | ((exponent << 23U) + truncated + rounds_up));
}

}  // namespace

extern "C" float edgefm_private_multiply_floats(float x, float y) {
  const auto a = bit_cast<uint32_t>(x);
  const auto b = bit_cast<uint32_t>(y);
  const uint32_t sign = (a ^ b) & kSignBit;
  if (__builtin_expect(!is_normal(a) || !is_normal(b), 0)) {
    const bool has_zero_product = is_zero(a) ? is_normal(b) : is_zero(b) && is_normal(a);
    return has_zero_product ? bit_cast<float>(sign) : x * y;
  }
  const uint64_t product = uint64_t{get_significand(a)} * get_significand(b);
  auto significand = static_cast<uint32_t>(product >> 32U);
  uint32_t exponent = get_exponent(a) + get_exponent(b) - 127;
  if (significand < kSignBit) {
    significand <<= 1U;
    --exponent;
  }
  if (__builtin_expect(exponent >= kNormalExponentCount, 0)) return x * y;
  return round_to_float(sign, exponent,
                        significand | (static_cast<uint32_t>(product) != 0 ? 1 : 0));
}

extern "C" float edgefm_private_add_floats(float x, float y) {
  auto large = bit_cast<uint32_t>(x);
  auto small = bit_cast<uint32_t>(y);
  if (large << 1U < small << 1U) {
    large = bit_cast<uint32_t>(y);
    small = bit_cast<uint32_t>(x);
  }
  uint32_t exponent = get_exponent(large);
  if (__builtin_expect(exponent == 0xFF || get_exponent(small) == 0, 0))
    return is_zero(small) && is_normal(large) ? bit_cast<float>(large) : x + y;
  const uint32_t shift = exponent - get_exponent(small);
  if (shift > 25) return bit_cast<float>(large);

  // Bit 31 is left free for a carry, and bit 0 records whether the shift dropped any bit.
  const uint32_t unshifted = get_significand(small) >> 1U;
  uint32_t addend = unshifted >> shift;
  addend |= addend << shift != unshifted ? 1 : 0;
  uint32_t significand = get_significand(large) >> 1U;
  if ((large ^ small) < kSignBit) {
    significand += addend;
  } else {
    significand -= addend;
    if (significand == 0) return 0;
  }
  for (; significand < kSignBit; significand <<= 1U) --exponent;
  if (__builtin_expect(exponent >= kNormalExponentCount, 0)) return x + y;
  return round_to_float(large & kSignBit, exponent, significand);
}

extern "C" float edgefm_private_subtract_floats(float x, float y) {
  return edgefm_private_add_floats(x, -y);
}

#endif
