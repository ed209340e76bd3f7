// The dot products of several rows with an int8 layer. A back end may specialize TileDots.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

// Returns `first`, advanced by `row` strides of `row_bytes`.
template <typename T>
EDGEFM_INLINE T* offset_by_rows(T* first, size_t row, size_t row_bytes) {
  return first + row * (row_bytes / sizeof(T));
}

#ifndef EDGEFM_HAS_PANEL_PRODUCT
// The `groups` argument of LayerDots::add where no group is skipped.
struct ConsecutiveGroups {
  EDGEFM_INLINE size_t operator[](size_t index) const { return index; }
};

// As LayerDots, for kRows rows whose inputs and outputs lie `row_bytes` apart.
template <uint32_t kUnits, uint32_t kRows>
class TileDots {
 public:
  EDGEFM_INLINE void add(const uint8_t* inputs, size_t row_bytes, const uint8_t* weights,
                         size_t stride) {
    EDGEFM_UNROLL
    for (uint32_t r = 0; r < kRows; ++r)
      rows_[r].add(offset_by_rows(inputs, r, row_bytes), weights, stride, ConsecutiveGroups());
  }

  EDGEFM_INLINE void store(int32_t* dots, size_t row_bytes) const {
    EDGEFM_UNROLL
    for (uint32_t r = 0; r < kRows; ++r) rows_[r].store(offset_by_rows(dots, r, row_bytes));
  }

 private:
  LayerDots<kUnits, (kRows > 1)> rows_[kRows];
};
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
