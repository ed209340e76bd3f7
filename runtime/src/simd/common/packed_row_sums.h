// RowSums for x86 and NEON, with two 16-bit sums in each 32-bit lane. simd/portable/row_sums.h
// specifies it. The including file defines the vector type HalfSums, add_scaled_factors, and
// square_halves, whose lanes add up to the squares of kSumLanes sums.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

// Ones for the most factors that RowSums holds, and then as many zeros.
struct MaskWindow {
  uint16_t halves[2 * kMaxSumVectors * kSumLanes] = {};

  consteval MaskWindow() {
    for (uint32_t i = 0; i < kMaxSumVectors * kSumLanes; ++i) halves[i] = 0xFFFF;
  }
};
constexpr MaskWindow kMaskWindow;

template <format::Precision kPrecision, uint32_t kVectors>
class RowSums {
 public:
  EDGEFM_INLINE void add(const uint8_t* factors, const uint8_t* row) {
    add_scaled_factors<kPrecision>(sums_, factors, row);
  }

  EDGEFM_INLINE void add_products(size_t index, HalfSums products) { sums_[index] += products; }

  EDGEFM_INLINE Floats sum_squares(uint32_t width) {
    clear_past(width);
    constexpr uint32_t kStep = kSumLanes / (2 * kLanes);
    Floats total = square_halves(sums_);
    EDGEFM_UNROLL
    for (uint32_t i = kStep; i < kRegisters; i += kStep)
      total = EDGEFM_ISA::add(total, square_halves(sums_ + i));
    return total;
  }

  EDGEFM_INLINE void add_to(int32_t* totals, uint32_t width) {
    clear_past(width);
    EDGEFM_UNROLL
    for (size_t i = 0; i < 2 * size_t{kRegisters}; ++i) {
      const IntVector halves =
          reinterpret_cast<IntVector>(reinterpret_cast<UintVector>(sums_[i / 2]) << (i % 2 * 16)) >>
          16;
      store_ints(totals + i * kLanes, load_ints(totals + i * kLanes) + halves);
    }
  }

 private:
  static constexpr uint32_t kRegisters = kVectors * kSumLanes / (2 * kLanes);

  EDGEFM_INLINE void clear_past(uint32_t width) {
    if (__builtin_expect(width >= kVectors * kSumLanes, 1)) return;
    const uint16_t* const masks = kMaskWindow.halves + kMaxSumVectors * kSumLanes - width;
    EDGEFM_UNROLL
    for (size_t i = 0; i < kRegisters; ++i)
      sums_[i] &= reinterpret_cast<HalfSums>(to_bits(load_floats(masks + 2 * i * kLanes)));
  }

  HalfSums sums_[kRegisters] = {};
};

}  // namespace edgefm::runtime::EDGEFM_ISA
