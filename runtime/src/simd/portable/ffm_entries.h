// The entries of an FFM row, for integer pair terms. This file is the specification for every other
// ffm_entries.h.
#pragma once

#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Entries of fixed-point int8 rows. An entry has the address of its row, and the offset of its
// field's part within a plane of any row.
class FfmEntries {
 public:
  // `scratch` holds 12 bytes for each of `capacity` entries, which is the row's count rounded up to
  // a multiple of 4.
  EDGEFM_INLINE FfmEntries(void* scratch, uint32_t /*capacity*/)
      : entries_(static_cast<Entry*>(scratch)) {}

  // Call this before the first call of set. `row` is any row of the model.
  EDGEFM_INLINE void clear(const uint8_t* /*row*/) const {}

  EDGEFM_INLINE void set(size_t index, const uint8_t* row, uint32_t part_offset) const {
    entries_[index].row = row;
    entries_[index].part_offset = part_offset;
  }

  // Returns the sum, over the entries before `index`, of their dot product with that entry in the
  // plane at offset `plane`, times both multipliers. `index` is not 0.
  EDGEFM_INLINE int64_t sum_pairs(size_t index, uint32_t plane) const {
    const Entry* const entry = entries_ + index;
    const int32_t sum = sum_scaled_dots(entry, entry->row + plane, entry->part_offset + plane);
    return int64_t{sum} * format::load_row_multiplier(entry->row);
  }

 private:
  struct __attribute__((may_alias, packed, aligned(4))) Entry {
    const uint8_t* row;
    uint32_t part_offset;
  };

  // For each entry before `end`, multiplies its part of `own_plane` by its row's factors at offset
  // `counterpart`, and by its multiplier.
  EDGEFM_INLINE int32_t sum_scaled_dots(const Entry* end, const uint8_t* own_plane,
                                        uint32_t counterpart) const {
    uint32_t total = 0;  // unsigned, so that overflow in a malformed model is defined
    const Entry* next = entries_;
#if defined(EDGEFM_MICROCONTROLLER) && defined(__ARM_FEATURE_DSP)
    // In assembly, because GCC adds a load and two copies to each iteration.
    uint32_t row = 0;
    uint32_t own = 0;
    uint32_t other = 0;
    uint32_t dot = 0;
    uint32_t even = 0;
    __asm__(
        "1:\n\t"
        "ldrd %[row], %[own], [%[next]], #8\n\t"
        "ldr %[own], [%[plane], %[own]]\n\tldr %[other], [%[row], %[counterpart]]\n\t"
        "ldrsh %[row], [%[row], #-4]\n\t"
        "sxtb16 %[dot], %[own]\n\tsxtb16 %[even], %[other]\n\tsmuad %[dot], %[dot], %[even]\n\t"
        "sxtb16 %[own], %[own], ror #8\n\tsxtb16 %[other], %[other], ror #8\n\t"
        "smlad %[dot], %[own], %[other], %[dot]\n\t"
        "mla %[total], %[dot], %[row], %[total]\n\t"
        "cmp %[next], %[end]\n\tbne 1b"
        : [total] "+&r"(total), [next] "+&r"(next), [row] "=&r"(row), [own] "=&r"(own),
          [other] "=&r"(other), [dot] "=&r"(dot), [even] "=&r"(even)
        : [plane] "r"(own_plane), [counterpart] "r"(counterpart), [end] "r"(end)
        : "cc", "memory");
#else
    do {
      const uint8_t* const own = own_plane + next->part_offset;
      const uint8_t* const other = next->row + counterpart;
#ifdef __riscv
      // Loading a byte takes one instruction, and extracting it from a word takes two.
      int32_t dot = 0;
      EDGEFM_UNROLL
      for (uint32_t i = 0; i < format::kFfmGroup; ++i)
        dot += load<int8_t>(own + i) * load<int8_t>(other + i);
#else
      const int32_t dot = dot_bytes(load<uint32_t, 4>(own), load<uint32_t, 4>(other));
#endif
      total += static_cast<uint32_t>(dot) *
               static_cast<uint32_t>(int32_t{format::load_row_multiplier(next->row)});
    } while (++next != end);
#endif
    return static_cast<int32_t>(total);
  }

  Entry* entries_;
};

}  // namespace edgefm::runtime::EDGEFM_ISA
