// RowSums on the DSP extension. simd/portable/row_sums.h specifies it.
//
// A register holds low + 65536 * high, so one 32-bit multiply-add updates two sums. The low factor
// is offset to be nonnegative, and the offset times the sum of the multipliers is removed at the
// end.
#pragma once

#include "simd/common/wide_integers.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr uint32_t kSumLanes = 8;
constexpr uint32_t kMaxSumVectors = 2;

template <format::Precision kPrecision, uint32_t kVectors>
class RowSums {
 public:
  EDGEFM_INLINE void add(const uint8_t* factors, const uint8_t* row) {
    const auto multiplier = static_cast<uint32_t>(int32_t{format::load_row_multiplier(row)});
    multiplier_sum_ += multiplier;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kRegisters; i += kWordRegisters) {
      const auto word = load<uint32_t, 4>(factors + 4 * i / kWordRegisters);
      EDGEFM_UNROLL
      for (uint32_t pair = 0; pair < kWordRegisters; ++pair)
        sums_[i + pair] += multiplier * extract_pair(word, pair);
    }
  }

  EDGEFM_INLINE float sum_squares(uint32_t width) const {
    int64_t squares = 0;
    for_each_pair(width, [&](uint32_t /*index*/, int32_t halves)
                             EDGEFM_INLINE_LAMBDA { squares = __smlald(halves, halves, squares); });
    return convert_to_float(static_cast<uint64_t>(squares));
  }

  EDGEFM_INLINE void add_to(int32_t* totals, uint32_t width) const {
    for_each_pair(width, [&](uint32_t index, int32_t halves) EDGEFM_INLINE_LAMBDA {
      totals[2 * index] += static_cast<int16_t>(halves);
      totals[2 * index + 1] += halves >> 16;
    });
  }

 private:
  static constexpr bool kBytes = kPrecision == format::Precision::Int8;
  static constexpr uint32_t kRegisters = kVectors * kSumLanes / 2;
  static constexpr uint32_t kWordRegisters = kBytes ? 2 : 4;
  static constexpr uint32_t kOffset = kBytes ? 0x80 : 0x00080008;

  // Returns two factors of `word`, plus kOffset.
  static EDGEFM_INLINE uint32_t extract_pair(uint32_t word, uint32_t pair) {
    if constexpr (!kBytes) return (word ^ 0x88888888U) >> (4 * pair) & 0x000F000FU;
    uint32_t halves = 0;
    if (pair == 0) {  // NOLINT(bugprone-branch-clone): the instructions differ
      __asm__ volatile("sxtab16 %0, %1, %2" : "=r"(halves) : "r"(kOffset), "r"(word));
    } else {
      __asm__ volatile("sxtab16 %0, %1, %2, ror #8" : "=r"(halves) : "r"(kOffset), "r"(word));
    }
    return halves;
  }

  // Calls body(register index, two int16 sums) for the words that start below `width`.
  template <typename Body>
  EDGEFM_INLINE void for_each_pair(uint32_t width, const Body& body) const {
    // Adding 0x8000 makes the low sum nonnegative, so that it borrows nothing from the high one.
    const uint32_t correction = 0x8000 - kOffset * multiplier_sum_;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kRegisters; ++i) {
      if (i != 0 && i % kWordRegisters == 0 && __builtin_expect(2 * i >= width, 0)) break;
      body(i, static_cast<int32_t>((sums_[i] + correction) ^ 0x8000U));
    }
  }

  uint32_t sums_[kRegisters] = {};
  uint32_t multiplier_sum_ = 0;
};

}  // namespace edgefm::runtime::EDGEFM_ISA
