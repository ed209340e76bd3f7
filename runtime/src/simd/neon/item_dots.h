// ItemDots on NEON, with or without dot products. simd/portable/item_dots.h specifies it.
#pragma once

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

class ItemDots {
 public:
  static constexpr uint32_t kVectorsPerPass = 4;

  EDGEFM_INLINE void initialize(int32_t /*offset*/) { sums_[0] = sums_[1] = Ints{}; }

  template <uint32_t kCount>
  EDGEFM_INLINE void add(const uint8_t* items, const QueryQuad* quad) {
    EDGEFM_UNROLL
    for (size_t q = 0; q < kCount; ++q) add_quad(vld1q_u8(items + q * kItemQuadBytes), quad[q]);
  }

#ifdef __ARM_FEATURE_DOTPROD
  // The bytes are made signed, which leaves no offset. The sums are of high and of low digits.
  EDGEFM_INLINE Floats reduce(int32_t /*offset*/) const {
    return wrapped_sum(as_bits(sums_[0]) * uint32_t{kHighDigit}, as_bits(sums_[1]));
  }

 private:
  EDGEFM_INLINE void add_quad(uint8x16_t stored, const QueryQuad& quad) {
    const int8x16_t bytes = vreinterpretq_s8_u8(veorq_u8(stored, vdupq_n_u8(format::kItemZero)));
    const int8x16_t digits = load_bytes(&quad);
    sums_[0] = vdotq_laneq_s32(sums_[0], bytes, digits, 0);
    sums_[1] = vdotq_laneq_s32(sums_[1], bytes, digits, 1);
  }
#else
  // The sums have two lanes for each item.
  EDGEFM_INLINE Floats reduce(int32_t offset) const {
    return wrapped_sum(as_bits(add_pairs(sums_[0], sums_[1])), as_bits(vdupq_n_s32(offset)));
  }

 private:
  EDGEFM_INLINE void add_quad(uint8x16_t stored, const QueryQuad& quad) {
    add_halves(vandq_u16(vreinterpretq_u16_u8(stored), vdupq_n_u16(0xFF)), quad.even);
    add_halves(vshrq_n_u16(vreinterpretq_u16_u8(stored), 8), quad.odd);
  }

  EDGEFM_INLINE void add_halves(uint16x8_t bytes, const int16_t* two) {
    const int16x8_t halves = vreinterpretq_s16_u16(bytes);
    const int16x8_t codes = vreinterpretq_s16_s32(vdupq_n_s32(load<int32_t>(two)));
    sums_[0] = vmlal_s16(sums_[0], vget_low_s16(halves), vget_low_s16(codes));
#ifdef __aarch64__
    sums_[1] = vmlal_high_s16(sums_[1], halves, codes);
#else
    sums_[1] = vmlal_s16(sums_[1], vget_high_s16(halves), vget_low_s16(codes));
#endif
  }
#endif

  static EDGEFM_INLINE UintVector as_bits(Ints x) { return reinterpret_cast<UintVector>(x); }
  static EDGEFM_INLINE Floats wrapped_sum(UintVector a, UintVector b) {
    return to_floats(reinterpret_cast<Ints>(a + b));
  }

  Ints sums_[2];
};

}  // namespace edgefm::runtime::EDGEFM_ISA
