// What a back end in simd/NAME/backend.h must declare in the namespace EDGEFM_ISA. This header
// follows it in each instruction set's sources. simd/portable/ defines the exact results.
//
// A back end may also define these macros:
// EDGEFM_SPECIALIZE enables the batch and fast-path kernels;
// EDGEFM_HAS_COARSE_DOTS declares CoarseItemDots, which multiplies only a query's high digits;
// EDGEFM_LISTS_GROUPS makes kernels pass LayerDots a list of the groups that are not zero;
// EDGEFM_HAS_COMPACTION declares compact_words, which writes that list faster;
// EDGEFM_HAS_MIXED_PRODUCTS declares multiply_mixed_factors, for RowSums::add_products;
// EDGEFM_HAS_PANEL_PRODUCT declares multiply_panel_groups, which replaces LayerDots for one row
// without such a list;
// EDGEFM_INHERITS_FM_KERNELS and EDGEFM_INHERITS_FFM_KERNELS make that family of models use the
// scoring kernels of the parent instruction set.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "rank/integer_query.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Vector types carry attributes that template arguments drop, so the concepts name `Floats`
// directly, and take only a dummy parameter.
template <typename Float>
concept HasFloatPrimitives = requires(Floats vector, Float scalar, Float* memory, uint32_t count) {
  requires kLanes == 4 || kLanes == 8 || kLanes == 16;
  requires kMaxVectors >= 1 && kTileRows >= 1;
  vector = splat(scalar);
  vector = load_floats(memory);
  store_floats(memory, vector);
  vector = add(sub(vector, vector), div(mul(vector, vector), vector));
  vector = mul_add(vector, min(vector, vector), max(vector, vector));
  vector = keep_first_lanes(vector, count);
  vector = add_to_exponent(vector, vector);
  { mul_add(scalar, scalar, scalar) } -> std::same_as<float>;
  { sum(vector) } -> std::same_as<float>;
  { reduce_min(vector) } -> std::same_as<float>;
  { reduce_max(vector) } -> std::same_as<float>;
};

template <typename Byte>
concept HasIntegerPrimitives = requires(
    Floats vector, Byte* bytes, int32_t* sums, uint32_t word,
    IntVector (&integers)[kUnitStep / kIntLanes], IntVector (&units)[kMaxTableUnits / kIntLanes],
    RowSums<format::Precision::Int8, 1> row_sums, FfmEntries ffm_entries, ItemDots item_dots,
    const QueryQuad* query) {
  vector = widen_f16(bytes);
  vector = widen_int8(bytes);
  vector = widen_int4(bytes);
  vector = widen_int32(sums);
  { dot_bytes(word, word) } -> std::same_as<int32_t>;
  store_quantized(bytes, vector);
  row_sums.add(bytes, bytes);
  row_sums.sum_squares(word);
  row_sums.add_to(sums, word);
  add_scaled_bytes(units, bytes, 1);
  integers[0] = multiply_fraction(integers[0], 1);
  store_codes(bytes, integers);
  rescale_bytes(bytes, bytes, 1);
  { reduce_max_int(integers[0]) } -> std::same_as<int32_t>;
  ffm_entries.clear(bytes);
  ffm_entries.set(0, bytes, word);
  { ffm_entries.sum_pairs(1, word) } -> std::same_as<int64_t>;
  item_dots.initialize(*sums);
  item_dots.add<1>(bytes, query);
  vector = item_dots.reduce(*sums);
};

static_assert(HasFloatPrimitives<float>);
static_assert(HasIntegerPrimitives<uint8_t>);

#if defined(EDGEFM_LISTS_GROUPS) || !defined(EDGEFM_HAS_PANEL_PRODUCT)
template <typename Byte>
concept HasLayerDots = requires(LayerDots<kMaxPassUnits> dots, const Byte* bytes, int32_t* sums,
                                const uint32_t* groups) {
  dots.add(bytes, bytes, 4, groups);
  dots.store(sums);
};
static_assert(HasLayerDots<uint8_t>);
#endif

#ifdef EDGEFM_SPECIALIZE
// kernels/ffm/ffm_tiles.h and kernels/mlp/mlp.h describe these.
template <typename Byte>
concept HasTilePrimitives = requires(Floats vector, Ints integers, Ints (&tile)[16 / kLanes],
                                     const Byte* const* rows, Byte* bytes, const float* floats) {
  integers = gather_bytes(rows, 0);
  vector = gather_f32(rows, 0);
  vector = gather_f16(rows, 0);
  vector = spread_quads(floats);
  vector = repeat_quad(floats);
  transpose(tile);
  vector = to_floats(add_signed_products(integers, integers, integers));
  widen_nibbles(bytes, bytes);
  { get_nonzero_mask(floats) } -> std::same_as<uint32_t>;
};

static_assert(kSpecialize && HasTilePrimitives<uint8_t>);
#else
static_assert(!kSpecialize);
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
