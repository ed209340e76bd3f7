// FfmEntries on Helium, four to a vector. simd/portable/ffm_entries.h specifies it.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

class FfmEntries {
 public:
  EDGEFM_INLINE FfmEntries(void* scratch, uint32_t capacity)
      : rows_(static_cast<uint32_t*>(scratch)),
        parts_(rows_ + capacity),
        multipliers_(parts_ + capacity) {}

  // Gives the lanes past the last entry addresses that are safe to load.
  EDGEFM_INLINE void clear(const uint8_t* row) const {
    if (parts_ == rows_) return;
    vstrwq_u32(parts_ - 4, vdupq_n_u32(reinterpret_cast<uintptr_t>(row)));
    vstrwq_u32(multipliers_ - 4, vdupq_n_u32(0));
  }

  EDGEFM_INLINE void set(size_t index, const uint8_t* row, uint32_t part_offset) const {
    rows_[index] = reinterpret_cast<uintptr_t>(row);
    parts_[index] = part_offset;
    const auto header = static_cast<uint32_t>(format::load_fixed_point_header(row));
    multipliers_[index] = (header & 0xFFFFU) | header << 16U;
  }

  // In assembly, because GCC 12 moves each predicate through a general register. Factors are within
  // +-127, so two products fit 16 bits.
  EDGEFM_INLINE int64_t sum_pairs(size_t index, uint32_t plane) const {
    const uint32_t own_plane = rows_[index] + plane;
    const uint32_t counterpart = parts_[index] + plane;
    const int32_t multiplier = static_cast<int32_t>(multipliers_[index]) >> 16;
    int32_t total = 0;
    const uint32_t* rows = rows_;
    const uint32_t* parts = parts_;
    const uint32_t* multipliers = multipliers_;
    __asm__ volatile(
        "1:\n\t"
        "vldrw.u32 q0, [%[parts]], #16\n\tvldrw.u32 q1, [%[own], q0]\n\t"
        "vldrw.u32 q0, [%[rows]], #16\n\tvldrw.u32 q2, [%[other], q0]\n\t"
        "vmullb.s8 q0, q1, q2\n\tvmullt.s8 q3, q1, q2\n\tvadd.i16 q0, q0, q3\n\t"
        "vldrw.u32 q1, [%[multipliers]], #16\n\t"
        "vctp.32 %[count]\n\tvpst\n\tvmlavat.s16 %[total], q0, q1\n\t"
        "subs %[count], #4\n\tbgt 1b"
        : [total] "+Te"(total), [rows] "+r"(rows), [parts] "+r"(parts),
          [multipliers] "+r"(multipliers), [count] "+r"(index)
        : [own] "r"(own_plane), [other] "r"(counterpart)
        : "q0", "q1", "q2", "q3", "cc",
#ifndef __clang__  // Clang has no name for the predicate register
          "p0",
#endif
          "memory");
    return int64_t{total} * multiplier;
  }

 private:
  uint32_t* rows_;
  uint32_t* parts_;
  uint32_t* multipliers_;  // in both halves of a word
};

}  // namespace edgefm::runtime::EDGEFM_ISA
