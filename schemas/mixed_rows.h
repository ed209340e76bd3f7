// Mixed-width tables, whose rows store 0, 2, 4 or 8 bits for each factor. Such a row is a
// fixed-point int8 row without the low bits of its factors. The table is:
//
//   [bases][FixedPointUnits][4 zero bytes][directory][rows]
//
// `Table.offset` is that of the directory, which has one byte for each row: the row's width code in
// the top two bits, and below them the number of slices that the earlier rows of its block store.
// A slice is the space for two bits of every factor. The bases are one uint32_t for each block, in
// descending order. A row is a 16-bit header and then its factors, at a multiple of 2 bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "bits.h"
#include "format.h"

namespace edgefm::format {

// Identifies a mixed-width table. The address that the stride gives is that of a directory entry.
constexpr uint32_t kMixedStride = 1;
constexpr uint32_t kMixedBlockRows = 16;
constexpr uint32_t kMaxMixedWidth = 512;
constexpr uint32_t kMixedHeaderBytes = 2;
constexpr uint32_t kWidthCodeShift = 6;
// The whole header is the linear weight, and its low five bits are also the multiplier.
constexpr int32_t kMaxMixedMultiplier = 31;

// A row of 0 bits has a multiplier of 0.
enum WidthCode : uint8_t { kZeroBits, kTwoBits, kFourBits, kEightBits, kWidthCodeCount };

EDGEFM_INLINE bool is_mixed(const Table& table) { return table.stride() == kMixedStride; }

constexpr uint32_t count_slices(uint32_t code) { return (1U << code) / 2; }
constexpr uint32_t count_slice_halfwords(uint32_t width) { return (width + 7) / 8; }
constexpr uint32_t count_slice_bytes(uint32_t width) { return 2 * count_slice_halfwords(width); }

constexpr uint32_t count_mixed_row_bytes(uint32_t width, uint32_t code) {
  return kMixedHeaderBytes + count_slices(code) * count_slice_bytes(width);
}

constexpr uint32_t count_mixed_blocks(uint32_t row_count) {
  return (row_count + kMixedBlockRows - 1) / kMixedBlockRows;
}

// Counted from the directory.
constexpr ptrdiff_t compute_base_offset(size_t row) {
  return (~static_cast<ptrdiff_t>(row) >> std::countr_zero(kMixedBlockRows)) * 4 -
         static_cast<ptrdiff_t>(kTableLeadingPadding);
}

struct MixedLocation {
  size_t offset;  // of the row's header, from the directory
  uint32_t code;
};

EDGEFM_INLINE MixedLocation locate_mixed_row(const uint8_t* directory, uint32_t width, size_t row) {
  uint32_t entry = directory[row];
#ifdef __x86_64__
  // GCC would spill a byte and reload a word, which stalls a DeepFM for more than its whole time.
  __asm__("" : "+r"(entry));
  if (entry > 0xFF) __builtin_unreachable();
#endif
  const uint32_t slice_count = entry & ((1U << kWidthCodeShift) - 1);
  // Each earlier row has a header of one halfword.
  const size_t halfword_count = size_t{slice_count} * count_slice_halfwords(width) + row;
  return {load<uint32_t, 4>(directory + compute_base_offset(row)) + 2 * halfword_count,
          entry >> kWidthCodeShift};
}

// Returns the header of the equivalent fixed-point row, as load_fixed_point_header does.
EDGEFM_INLINE int32_t expand_mixed_header(const uint8_t* row) {
  const uint32_t header = load<uint16_t, 2>(row);
  return static_cast<int32_t>(header << 16U | (header & kMaxMixedMultiplier));
}

// Factors 2p and 2p + 1 lie in the two bytes of one halfword, and earlier pairs have higher bits.
// Shifting the halfword left by `shift` moves the pair to the top of its bytes.
struct PairPosition {
  uint32_t byte_offset;
  uint32_t shift;
};

constexpr PairPosition locate_factor_pair(uint32_t code, uint32_t pair) {
  return {(pair << code) / 8 * 2, (pair << code) % 8};
}

// The bits of an int8 factor that a row stores. The next lower bit is 1 and the others are 0, so
// that the levels are symmetric.
constexpr uint32_t get_stored_mask(uint32_t code) { return 0xFF00U >> (1U << code) & 0xFFU; }
constexpr uint32_t get_implied_bit(uint32_t code) { return 0x80U >> (1U << code); }

// Returns the factors 4q to 4q + 3 as signed bytes. `stored` follows the row's header. For a row of
// 0 bits they are arbitrary, and so are those past the table's width.
EDGEFM_INLINE uint32_t expand_factor_quad(const uint8_t* stored, uint32_t code, uint32_t quad) {
  const auto [byte_offset, shift] = locate_factor_pair(code, 2 * quad);
  const uint32_t first = load<uint16_t, 2>(stored + byte_offset);
  if (code == kEightBits)
    return first | uint32_t{load<uint16_t, 2>(stored + byte_offset + 2)} << 16U;
  return ((first | first << (16 + (1U << code))) << shift & get_stored_mask(code) * 0x01010101U) |
         get_implied_bit(code) * 0x01010101U;
}

// Writes the fixed-point int8 row that equals the mixed-width row at `row`: its factors at
// `factors`, a multiple of 4, and its header before them.
inline void expand_mixed_row(const uint8_t* row, uint32_t code, uint32_t width, uint8_t* factors) {
  store<4>(factors - kFixedPointHeaderBytes, expand_mixed_header(row));
  for (uint32_t first = 0; first < width; first += 4) {
    const uint32_t quad =
        code == kZeroBits ? 0 : expand_factor_quad(row + kMixedHeaderBytes, code, first / 4);
    store<4>(factors + first, width - first < 4 ? quad & ((1U << 8 * (width - first)) - 1) : quad);
  }
}

}  // namespace edgefm::format
