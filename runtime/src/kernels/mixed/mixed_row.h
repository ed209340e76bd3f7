// Reads the rows of a model with mixed-width tables as fixed-point int8 rows.
#pragma once

#include "kernels/common/stored_values.h"
#include "model/entries.h"
#include "simd/common/mixed_factors.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Returns the offset of factor `first`, a multiple of 8, in a row of width `code`. It is even, as
// halfword loads require, also in a row of 0 bits, whose arbitrary factors are read too.
EDGEFM_INLINE size_t compute_factor_offset(size_t first, uint32_t code) {
  return (first / 8 << code) & ~size_t{1};
}

// A row of a mixed-width table.
class MixedRow {
 public:
  EDGEFM_INLINE MixedRow(const uint8_t* directory, uint32_t width, size_t row) {
    const format::MixedLocation location = format::locate_mixed_row(directory, width, row);
    stored_ = directory + location.offset;
    code_ = location.code;
  }

  // `entry` is the result of get_table_row.
  EDGEFM_INLINE MixedRow(const ModelState& model, const format::Table& table, const uint8_t* entry)
      : MixedRow(model.weights + table.offset(), table.width(),
                 static_cast<size_t>(entry - (model.weights + table.offset()))) {}

  EDGEFM_INLINE uint32_t get_code() const { return code_; }
  EDGEFM_INLINE const uint8_t* get_factors() const { return stored_ + format::kMixedHeaderBytes; }
  EDGEFM_INLINE int32_t get_linear() const { return format::load<int16_t, 2>(stored_); }
  EDGEFM_INLINE int32_t get_multiplier() const {
    return get_linear() & format::kMaxMixedMultiplier;
  }
  EDGEFM_INLINE int32_t get_header() const { return format::expand_mixed_header(stored_); }

  EDGEFM_INLINE uint32_t load_quad(uint32_t quad) const {
    return format::expand_factor_quad(get_factors(), code_, quad);
  }

  // As expand_factors, from factor `first`, a multiple of 8.
  EDGEFM_INLINE void expand(uint32_t first, uint32_t count, uint8_t* to) const {
    expand_factors(get_factors() + compute_factor_offset(first, code_), code_, count, to);
  }

#ifdef EDGEFM_HAS_MIXED_PRODUCTS
  // Returns kSumLanes factors from `first`, each times the multiplier.
  EDGEFM_INLINE HalfSums multiply(uint32_t first) const {
    return multiply_mixed_factors(stored_, get_factors() + compute_factor_offset(first, code_),
                                  code_);
  }
#endif

 private:
  const uint8_t* stored_;
  uint32_t code_;
};

// Space to expand kCount factors.
template <uint32_t kCount>
struct ExpandedFactors {
  alignas(kExpansionAlignment) uint8_t factors[format::round_up(kCount, kExpansionStep)];
};

// As load_stored, for the row of a mixed-width table that get_table_row gave as `entry`.
inline __attribute__((noinline)) Floats load_mixed_vector(const ModelState& model,
                                                          const format::Table& table,
                                                          const uint8_t* entry, uint32_t first) {
  ExpandedFactors<16> expanded;
  MixedRow(model, table, entry).expand(first / 8 * 8, 16, expanded.factors);
  return load_stored<Precision::Int8>(expanded.factors, first % 8);
}

// Calls body(load), where load(first) returns kLanes unscaled factors of a row of any table. `row`
// is the result of get_table_row.
template <typename Body>
EDGEFM_INLINE void with_factor_loader(const ModelState& model, const format::Table& table,
                                      const uint8_t* row, const Body& body) {
  if constexpr (is_part_enabled(EDGEFM_PART_MIXED)) {
    if (EDGEFM_UNLIKELY(format::is_mixed(table))) {
      return body([&](uint32_t first)
                      EDGEFM_INLINE_LAMBDA { return load_mixed_vector(model, table, row, first); });
    }
  }
  with_precision(table.precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
    body([&](uint32_t first)
             EDGEFM_INLINE_LAMBDA { return load_stored<decltype(tag)::value>(row, first); });
  });
}

}  // namespace edgefm::runtime::EDGEFM_ISA
