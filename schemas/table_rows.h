// Reading the rows of a Table, one number at a time. The kernels decode whole vectors instead.
#pragma once

#include <cstdint>

#include "bits.h"
#include "format.h"
#include "id_map.h"
#include "mixed_rows.h"

namespace edgefm::format {

// The offset of an id's factors. The id must be within its field.
template <bool kMayBeMapped = true>
EDGEFM_INLINE uint32_t compute_row_offset(const uint8_t* weights, const Table& table, uint32_t id) {
  const uint32_t row =
      kMayBeMapped && table.id_map() != 0 ? find_mapped_row(weights, table, id) : id;
  return table.offset() + row * table.stride();
}

// Lies kTableLeadingPadding bytes before the factors of a fixed-point table's first row. All
// embedding tables of a model have the same.
struct __attribute__((may_alias)) FixedPointUnits {
  float factor;
  float linear;
  // The sum of this many rows' factors, each times its multiplier, fits 16 bits.
  uint32_t max_entry_count;
};
static_assert(sizeof(FixedPointUnits) + kFixedPointHeaderBytes == kTableLeadingPadding);

// An embedding's multiplier fits a signed byte. That of a first-layer row may use all 16 bits.
constexpr int32_t kMaxMultiplier = 127;

EDGEFM_INLINE const FixedPointUnits& get_fixed_point_units(const uint8_t* weights,
                                                           const Table& table) {
  return *reinterpret_cast<const FixedPointUnits*>(weights + table.offset() - kTableLeadingPadding);
}

// The multiplier is the low half, and the linear weight the high half.
EDGEFM_INLINE int32_t load_fixed_point_header(const uint8_t* row) {
  return load<int32_t, 4>(row - kFixedPointHeaderBytes);
}
EDGEFM_INLINE int16_t load_row_multiplier(const uint8_t* row) {
  return load<int16_t, 2>(row - kFixedPointHeaderBytes);
}
EDGEFM_INLINE int32_t load_fixed_point_linear(const uint8_t* row) {
  return load_fixed_point_header(row) >> 16;
}

// These two are for rows that are not fixed-point. A row of no factors has no meaningful scale.
EDGEFM_INLINE float load_row_scale(Precision precision, const uint8_t* row) {
  return precision == Precision::F32 ? 1.0F : load<float>(row + kScaleOffset);
}
template <size_t kAlignment = 1>
EDGEFM_INLINE float load_row_linear(const uint8_t* row) {
  return load<float, kAlignment>(row + kLinearOffset);
}

struct RowHeader {
  float scale;
  float linear;  // as stored: see `Table.folded`
};

// `units` is null unless the row is fixed-point.
EDGEFM_INLINE RowHeader load_row_header(Precision precision, const FixedPointUnits* units,
                                        const uint8_t* row) {
  if (precision == Precision::F32) return {1, load_row_linear<4>(row)};
  if (precision == Precision::F16 || units == nullptr)
    return {load_row_scale(precision, row), load_row_linear(row)};
  return {units->factor * static_cast<float>(load_row_multiplier(row)),
          units->linear * static_cast<float>(load_fixed_point_linear(row))};
}

EDGEFM_INLINE const FixedPointUnits* find_fixed_point_units(const uint8_t* weights,
                                                            const Table& table) {
  return table.fixed_point() ? &get_fixed_point_units(weights, table) : nullptr;
}

EDGEFM_INLINE RowHeader load_row_header(const uint8_t* weights, const Table& table,
                                        const uint8_t* row) {
  return load_row_header(table.precision(), find_fixed_point_units(weights, table), row);
}

// `entry` is the row's directory entry, at compute_row_offset. It is static, so that each
// instruction set has its own copy.
[[maybe_unused]] __attribute__((noinline)) static inline RowHeader load_mixed_row_header(
    const uint8_t* weights, const Table& table, const uint8_t* entry) {
  const uint8_t* const directory = weights + table.offset();
  const MixedLocation location =
      locate_mixed_row(directory, table.width(), static_cast<size_t>(entry - directory));
  const int32_t header = load<int16_t, 2>(directory + location.offset);
  const FixedPointUnits& units = get_fixed_point_units(weights, table);
  return {units.factor * static_cast<float>(header & kMaxMixedMultiplier),
          units.linear * static_cast<float>(header)};
}

// The writer stores only zeros and normal numbers, so widening is a shift and a new bias.
EDGEFM_INLINE float widen_half(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const uint32_t rebiased = magnitude == 0 ? 0 : (magnitude << 13U) + (112U << 23U);
  return bit_cast<float>(rebiased | (half & 0x8000U) << 16U);
}

EDGEFM_INLINE int32_t load_nibble(const uint8_t* bytes, uint32_t index) {
  return static_cast<int32_t>(((bytes[index / 2] >> (index % 2 * 4) & 0xFU) ^ 8U)) - 8;
}

// A stored number, before the row's scale.
EDGEFM_INLINE float load_stored_factor(Precision precision, const uint8_t* row, uint32_t index) {
  switch (precision) {
    case Precision::F32:
      return load<float, 4>(row + size_t{index} * 4);
    case Precision::F16:
      return widen_half(load<uint16_t, 2>(row + size_t{index} * 2));
    case Precision::Int8:
      return load<int8_t>(row + index);
    default:
      return static_cast<float>(load_nibble(row, index));
  }
}

// Writes a row's `table.width()` factors, and returns its plain linear weight.
EDGEFM_INLINE float decode_row(const uint8_t* weights, const Table& table, uint32_t id,
                               float* factors) {
  const uint8_t* row = weights + compute_row_offset(weights, table, id);
  alignas(4) uint8_t expanded[kFixedPointHeaderBytes + kMaxMixedWidth];
  if (is_mixed(table)) {
    const uint8_t* const directory = weights + table.offset();
    const auto [offset, code] =
        locate_mixed_row(directory, table.width(), static_cast<size_t>(row - directory));
    expand_mixed_row(directory + offset, code, table.width(), expanded + kFixedPointHeaderBytes);
    row = expanded + kFixedPointHeaderBytes;
  }
  const RowHeader header = load_row_header(weights, table, row);
  float squares = 0;
  for (uint32_t i = 0; i < table.width(); ++i) {
    factors[i] = header.scale * load_stored_factor(table.precision(), row, i);
    squares += factors[i] * factors[i];
  }
  return table.folded() ? header.linear + squares / 2 : header.linear;
}

}  // namespace edgefm::format
