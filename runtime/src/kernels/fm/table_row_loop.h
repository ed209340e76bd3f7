// The loop over a one-hot row's entries that the FM kernels of a uniform model share.
#pragma once

#include "kernels/common/fast_path.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Whether entry i of `row` belongs to `model.fields[i]`, or ids are global.
EDGEFM_INLINE bool has_positional_fields(const ModelState& model, const edgefm_row& row) {
  return model.global_ids || is_in_order(row, model.field_count);
}

// Which ids a loop is compiled for. kEither is smaller than both of the others, and slower.
enum class IdLoop { kGlobal, kPerField, kEither, kBoth };

// On Helium an entry takes so few instructions that the loop's own are a third of them.
#ifdef EDGEFM_TARGET_HELIUM
constexpr bool kUnrollsGlobalIds = true;
#else
constexpr bool kUnrollsGlobalIds = false;
#endif

// Calls body(table row, chain) for entries [first, first + count) of a row with positional fields.
// `chain` is a constant that alternates between 0 and 1, or is always 0. Returns false at an
// unknown id.
template <IdLoop kLoop, typename Body>
EDGEFM_INLINE bool for_each_table_row(const ModelState& model, const edgefm_row& row,
                                      uint32_t first, uint32_t count, const Body& body) {
  if constexpr (kLoop == IdLoop::kBoth) {
    return model.global_ids ? for_each_table_row<IdLoop::kGlobal>(model, row, first, count, body)
                            : for_each_table_row<IdLoop::kPerField>(model, row, first, count, body);
  } else {
    constexpr bool kGlobal = kLoop == IdLoop::kGlobal;
    const size_t field_step = kGlobal || (kLoop == IdLoop::kEither && model.global_ids) ? 0 : 1;
    const format::Field* field = model.fields + first * field_step;
    const uint8_t* rows = model.weights + (kGlobal ? field->rows().offset() : 0);
    // Prevents the compiler from adding both terms of `rows` again for each entry.
    if constexpr (kGlobal) __asm__("" : "+r"(rows));
    const uint32_t stride = field->rows().stride();
    const uint32_t id_count = field->size();
    const uint32_t* id = row.ids + first;
    const uint32_t* const end = id + count;
    const auto visit = [&](uint32_t value, uint32_t chain) EDGEFM_INLINE_LAMBDA {
      if (EDGEFM_UNLIKELY(value >= (kGlobal ? id_count : field->size()))) return false;
      const uint8_t* stored =
          rows + (kGlobal ? 0 : field->rows().offset()) + size_t{value} * stride;
#ifndef __x86_64__
      // Prevents GCC from splitting a multiply-add in two for the sake of one indexed load.
      __asm__("" : "+r"(stored));
#endif
      body(stored, chain);
      field += field_step;
      return true;
    };
    if constexpr (kSpecialize || (kUnrollsGlobalIds && kGlobal)) {
      if (EDGEFM_UNLIKELY(count % 2 != 0) && !visit(*id++, 0)) return false;
      for (; id != end; id += 2) {
        const uint32_t second = id[1];
        if (!visit(id[0], 0) || !visit(second, kSpecialize ? 1 : 0)) return false;
      }
    } else {
      while (id != end) {
        if (!visit(*id++, 0)) return false;
      }
    }
    return true;
  }
}

// Returns the address of factor `first` of `row`.
template <format::Precision kPrecision>
EDGEFM_INLINE const uint8_t* offset_factors(const uint8_t* row, uint32_t first) {
  row += kPrecision == format::Precision::Int4
             ? first / 2
             : first * size_t{format::count_factor_bytes(kPrecision, 1)};
  // Prevents GCC from allocating one of a Cortex-M core's few registers to each vector's offset.
  if (!kSpecialize && !__builtin_constant_p(first)) __asm__("" : "+r"(row));
  return row;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
