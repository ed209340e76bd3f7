// TileDots on i8mm, where one instruction multiplies two rows by two units over 8 inputs.
#pragma once

#include "simd/common/tile_dots.h"

namespace edgefm::runtime::EDGEFM_ISA {

template <>
class TileDots<kTilePassUnits, kTileRows> {
 public:
  EDGEFM_INLINE void add(const uint8_t* inputs, size_t row_bytes, const uint8_t* weights,
                         size_t stride) {
    Halves row_pairs[kRowPairs];
    EDGEFM_UNROLL
    for (size_t r = 0; r < kRowPairs; ++r) {
      row_pairs[r] = pair_halves(load<Ints>(inputs + 2 * r * row_bytes),
                                 load<Ints>(inputs + (2 * r + 1) * row_bytes));
    }
    EDGEFM_UNROLL
    for (size_t half = 0; half < 2; ++half) {
      const uint8_t* const first_group = offset_weights(weights, 2 * half * stride);
      const uint8_t* const second_group = offset_weights(first_group, stride);
      EDGEFM_UNROLL
      for (size_t unit = 0; unit < kTilePassUnits; unit += 2 * kLanes) {
        const int8x16x2_t first = load_weight_pair(first_group + format::kGroupInputs * unit);
        const int8x16x2_t second = load_weight_pair(second_group + format::kGroupInputs * unit);
        EDGEFM_UNROLL
        for (size_t pair = 0; pair < kLanes; ++pair) {
          const Ints unit_pair = vzipq_s32(vreinterpretq_s32_s8(first.val[pair / 2]),
                                           vreinterpretq_s32_s8(second.val[pair / 2]))
                                     .val[pair % 2];
          EDGEFM_UNROLL
          for (size_t r = 0; r < kRowPairs; ++r) {
            Ints& square = squares_[r][unit / 2 + pair];
            square = vmmlaq_s32(square, vreinterpretq_s8_s32(row_pairs[r].val[half]),
                                vreinterpretq_s8_s32(unit_pair));
          }
        }
      }
    }
  }

  EDGEFM_INLINE void store(int32_t* dots, size_t row_bytes) const {
    EDGEFM_UNROLL
    for (size_t row = 0; row < kTileRows; ++row) {
      const Ints* const squares = squares_[row / 2];
      EDGEFM_UNROLL
      for (size_t unit = 0; unit < kTilePassUnits; unit += kLanes) {
        format::store(offset_by_rows(dots, row, row_bytes) + unit,
                      pair_halves(squares[unit / 2], squares[unit / 2 + 1]).val[row % 2]);
      }
    }
  }

 private:
  using Halves = int32x4x2_t;
  static constexpr size_t kRowPairs = kTileRows / 2;

  // Returns the low halves of `a` and `b`, and their high halves.
  static EDGEFM_INLINE Halves pair_halves(Ints a, Ints b) {
    const int64x2_t first = vreinterpretq_s64_s32(a);
    const int64x2_t second = vreinterpretq_s64_s32(b);
    return {{vreinterpretq_s32_s64(vzip1q_s64(first, second)),
             vreinterpretq_s32_s64(vzip2q_s64(first, second))}};
  }

  // Each holds two units of one row, and then those of the next row.
  Ints squares_[kRowPairs][kTilePassUnits / 2] = {};
};

}  // namespace edgefm::runtime::EDGEFM_ISA
