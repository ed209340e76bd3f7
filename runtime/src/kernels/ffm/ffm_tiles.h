// Computes the FFM pair terms of one entry per field, several pairs per vector.
//
// Field a's table row stores its factors for fields b, b + 1, ... contiguously. Their counterparts
// are at index a of those fields' rows, and a gather aligns the two. Each of these primitives reads
// a strip of kLanes / 4 rows or values:
//   gather_bytes, gather_f32, gather_f16   16 bytes, or four floats, at one offset in each row
//   spread_quads, repeat_quad              a a a a b b b b ..., and a b c d a b c d ...
//   transpose                              of a 4 x 4 tile of 32-bit lanes
//   add_signed_products, to_floats         four products of bytes to a lane
//   widen_nibbles                          4 * kLanes int4 numbers to bytes, times kWidenedGain
// simd/avx2/backend.h defines the primitives that only two-strip tiles use.
#pragma once

#include <utility>

#include "kernels/common/stored_values.h"
#include "model/model_state.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr float kWidenedGain = 8;
constexpr uint32_t kQuads = kLanes / 4;
constexpr uint32_t kStrips = 4 / kQuads;  // of a tile

// One entry per field, padded to a multiple of 4. An empty slot has a valid row pointer and scale
// 0.
struct Slots {
  const uint8_t** rows;
  float* scales;
  size_t fields;
  size_t width;
};

// The row accessor interface of the tile functions. UnrolledRows is the other implementation.
template <bool kOnePlane>
struct SlotRows : Slots {
  static constexpr bool kScaled = true;

  // Returning a FixedField instead unrolls the tile loops.
  EDGEFM_INLINE size_t get_max_fields() const { return fields; }

  // Called before rows `first` and `first + 1` are read. Returning false ends the tile loop.
  static EDGEFM_INLINE bool resolve_row_pair(size_t /*first*/) { return true; }

  // A plane is four factors of every field. `body` receives the plane's offset in a row.
  template <typename Body>
  EDGEFM_INLINE void for_each_plane(const Body& body) const {
    size_t plane = 0;
    do {
      body(plane);
      plane += format::kFfmGroup * fields;
    } while (!kOnePlane && plane < width);
  }

  EDGEFM_INLINE Ints load_factors(size_t first, size_t position) const {
    return gather_bytes(rows + first, position);
  }
  EDGEFM_INLINE Floats splat_scale(size_t field) const { return splat(scales[field]); }
  EDGEFM_INLINE Floats spread_scales(size_t first) const { return spread_quads(scales + first); }
  EDGEFM_INLINE Floats repeat_scales(size_t first) const { return repeat_quad(scales + first); }
};

template <size_t kField>
using FixedField = std::integral_constant<size_t, kField>;

// Calls `body` for every kStep-th field below `end`, until it returns false.
template <size_t kStep, typename Body>
EDGEFM_INLINE void for_each_field(size_t end, const Body& body) {
  for (size_t first = 0; first < end && body(first); first += kStep) {
  }
}

template <size_t kStep, typename Body, size_t... kIndex>
EDGEFM_INLINE void for_each_field(std::index_sequence<kIndex...> /*steps*/,
                                  [[maybe_unused]] const Body& body) {
  static_cast<void>((body(FixedField<kStep * kIndex>()) && ...));
}

// Returns the range argument of for_each_field. A FixedField unrolls the loop by template
// expansion, early enough for the compiler to keep row addresses in registers.
template <size_t kStep, typename Field>
EDGEFM_INLINE auto make_field_range([[maybe_unused]] Field end) {
  if constexpr (std::is_integral_v<Field>) {
    return size_t{end};
  } else {
    return std::make_index_sequence<Field::value / kStep>();
  }
}

// Adds the pairs of fields [b, b + kRows) with fields [a, a + 4), without the scales of the former.
template <uint32_t kRows, bool kDiagonal, typename Rows>
EDGEFM_INLINE void add_integer_tile(const Rows& rows, size_t b, size_t a,
                                    Floats (&block)[kRows / kQuads]) {
  constexpr uint32_t kUsed = kRows / kQuads;
  static constexpr float kBelowDiagonal[16] = {0, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0};
  Ints dots[kUsed] = {};
  rows.for_each_plane([&](size_t plane) EDGEFM_INLINE_LAMBDA {
    Ints own[kUsed];
    Ints other[kStrips];
    EDGEFM_UNROLL
    for (size_t v = 0; v < kStrips; ++v) {
      if (v < kUsed) own[v] = rows.load_factors(b + v * kQuads, plane + 4 * a);
      other[v] = kDiagonal ? own[v % kUsed] : rows.load_factors(a + v * kQuads, plane + 4 * b);
    }
    transpose(other);
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUsed; ++v) dots[v] = add_signed_products(dots[v], own[v], other[v]);
  });
  const Floats scales = kDiagonal && kRows == 2 ? rows.splat_scale(a) : rows.repeat_scales(a);
  // A diagonal's first row has no pairs.
  EDGEFM_UNROLL
  for (size_t v = kDiagonal && kQuads == 1 ? 1 : 0; v < kUsed; ++v) {
    block[v] = kDiagonal
                   ? mul(to_floats(dots[v]), mul(scales, load_floats(kBelowDiagonal + v * kLanes)))
                   : mul_add(to_floats(dots[v]), scales, block[v]);
  }
}

// With eight lanes, the six pairs among the four fields from b fit one vector.
template <typename Rows>
EDGEFM_INLINE void add_packed_diagonal(const Rows& rows, size_t b, Floats& total) {
  Ints dots = {};
  rows.for_each_plane([&](size_t plane) EDGEFM_INLINE_LAMBDA {
    auto low = rows.load_factors(b, plane + 4 * b);
    auto high = rows.load_factors(b + 2, plane + 4 * b);
    pack_diagonal(low, high);
    dots = add_signed_products(dots, low, high);
  });
  const Floats scales = mul(rows.repeat_scales(b),
                            pack_diagonal_scales(rows.spread_scales(b), rows.spread_scales(b + 2)));
  total = mul_add(to_floats(dots), scales, total);
}

// The pairs of kRows fields from b, among themselves and with all earlier fields.
template <uint32_t kRows, typename Rows, typename Field>
EDGEFM_INLINE void add_integer_block(const Rows& rows, Field b, Floats& total) {
  Floats block[kRows / kQuads];
  EDGEFM_UNROLL
  for (Floats& strip : block) strip = splat(0);
  if constexpr (kQuads == 2 && kRows == 4) {
    add_packed_diagonal(rows, b, total);
    if (b == 0) return;
  } else {
    add_integer_tile<kRows, true>(rows, b, b, block);
  }
  for_each_field<4>(make_field_range<4>(b), [&](size_t a) EDGEFM_INLINE_LAMBDA {
    add_integer_tile<kRows, false>(rows, b, a, block);
    return true;
  });
  EDGEFM_UNROLL
  for (size_t v = 0; v < kRows / kQuads; ++v)
    total = mul_add(block[v], rows.spread_scales(b + v * kQuads), total);
}

// The pairs of the strip of fields from b, among themselves and with all earlier fields.
template <Precision kPrecision, typename Rows, typename Field>
EDGEFM_INLINE void add_float_strip(const Rows& rows, Field b, Floats& total) {
  constexpr size_t kSize = format::count_factor_bytes(kPrecision, 1);
  Floats strip = splat(0);
  rows.for_each_plane([&](size_t plane) EDGEFM_INLINE_LAMBDA {
    // The first `skipped` lanes would pair field a with itself or with earlier fields.
    const auto add_field = [&](size_t a, uint32_t skipped) EDGEFM_INLINE_LAMBDA {
      const size_t offset = kSize * (plane + 4 * a);
      const Floats own = load_stored<kPrecision>(rows.rows[a], plane + 4 * b);
      Floats other = kPrecision == Precision::F32 ? gather_f32(rows.rows + b, offset)
                                                  : gather_f16(rows.rows + b, offset);
      if (skipped != 0) other = clear_first_lanes(other, skipped);
      strip = Rows::kScaled ? mul_add(mul(own, other), rows.splat_scale(a), strip)
                            : mul_add(own, other, strip);
    };
    for_each_field<1>(make_field_range<1>(b), [&](size_t a) EDGEFM_INLINE_LAMBDA {
      add_field(a, 0);
      return true;
    });
    EDGEFM_UNROLL
    for (uint32_t i = 1; i < kQuads; ++i) add_field(b + i - 1, 4 * i);
  });
  if (EDGEFM_UNLIKELY(rows.fields - b < kQuads))
    strip = keep_first_lanes(strip, 4 * static_cast<uint32_t>(rows.fields - b));
  total = Rows::kScaled ? mul_add(strip, rows.spread_scales(b), total) : add(total, strip);
}

// Returns a vector whose lanes sum to the total of all pair terms.
template <Precision kPrecision, typename Rows>
EDGEFM_INLINE Floats sum_all_tiles(Rows& rows) {
  Floats total = splat(0);
  if constexpr (kPrecision == Precision::F32 || kPrecision == Precision::F16) {
    for_each_field<kQuads>(make_field_range<kQuads>(rows.get_max_fields()),
                           [&](auto b) EDGEFM_INLINE_LAMBDA {
                             if (!rows.resolve_row_pair(b)) return false;
                             add_float_strip<kPrecision>(rows, b, total);
                             return rows.fields > b + kQuads;
                           });
  } else {
    for_each_field<4>(make_field_range<4>(rows.get_max_fields()), [&](auto b) EDGEFM_INLINE_LAMBDA {
      if (!rows.resolve_row_pair(b)) return false;
      if constexpr (kQuads <= 2) {
        if (rows.fields <= b + 2) {
          add_integer_block<2>(rows, b, total);
          return false;
        }
      }
      if (!rows.resolve_row_pair(b + 2)) return false;
      add_integer_block<4>(rows, b, total);
      return rows.fields > b + 4;
    });
  }
  return total;
}

template <Precision kPrecision, bool kOnePlane>
__attribute__((noinline)) float sum_slot_tiles(const uint8_t** rows, float* scales, size_t fields,
                                               size_t width) {
  SlotRows<kOnePlane> slots{{rows, scales, fields, width}};
  return sum(sum_all_tiles<kPrecision>(slots));
}

// Returns the sum over all pairs of slots. Int4 rows must already be widened to bytes.
template <Precision kPrecision>
EDGEFM_INLINE float compute_tiled_pairs(const Slots& slots) {
  constexpr Precision kRead = kPrecision == Precision::Int4 ? Precision::Int8 : kPrecision;
  const auto tiles = slots.width == format::kFfmGroup * slots.fields ? sum_slot_tiles<kRead, true>
                                                                     : sum_slot_tiles<kRead, false>;
  return tiles(slots.rows, slots.scales, slots.fields, slots.width);
}

// An int8 entry without a slot.
struct ExtraEntry {
  const uint8_t* row;
  float scale;
  uint32_t field;
};

// Returns lanes that sum to the pairs of all slots with the entries [begin, end) of one field. They
// share each gather of the slots' factors for that field.
EDGEFM_INLINE Floats compute_pairs_with_slots(const Slots& slots, const ExtraEntry* begin,
                                              const ExtraEntry* end, bool includes_same_field) {
  const size_t field = begin->field;
  Floats total = splat(0);
  size_t plane = 0;
  do {
    for (size_t a = 0; a < slots.fields; a += 4) {
      const auto load_part = [&](size_t i) EDGEFM_INLINE_LAMBDA {
        return load<uint32_t>(slots.rows[a + i] + plane + 4 * field);
      };
      const UintVector column = {load_part(0), load_part(1), load_part(2), load_part(3)};
      Floats pairs = splat(0);
      const ExtraEntry* entry = begin;
      do {
        const Ints dots = add_signed_products(Ints{}, reinterpret_cast<Ints>(column),
                                              load<Ints>(entry->row + plane + 4 * a));
        pairs = mul_add(to_floats(dots), splat(entry->scale), pairs);
      } while (++entry != end);
      Floats scales = repeat_quad(slots.scales + a);
      if (!includes_same_field && field - a < 4) {
        const auto own = static_cast<uint32_t>(field - a);
        scales = add(keep_first_lanes(scales, own), clear_first_lanes(scales, own + 1));
      }
      total = mul_add(pairs, scales, total);
    }
  } while ((plane += format::kFfmGroup * slots.fields) < slots.width);
  return total;
}

// Assigns `row` to the slot of `field`. An int4 row is first widened into `buffer`.
template <Precision kPrecision>
EDGEFM_INLINE void fill_slot(const Slots& slots, uint32_t field, const uint8_t* row, float scale,
                             Precision precision, uint8_t* buffer) {
  if (kPrecision == Precision::Int4 && precision == Precision::Int4) {
    for (size_t i = 0; i < slots.width; i += size_t{4} * kLanes)
      widen_nibbles(buffer + i, row + i / 2);
    row = buffer;
    scale *= 1 / kWidenedGain;
  }
  slots.rows[field] = row;
  slots.scales[field] = scale;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
