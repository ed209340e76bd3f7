// An int8 layer's primitives on Helium. simd/portable/layer_dots.h and layer_ints.h specify them.
#pragma once

#include "layer_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kUnsignedInputs = false;
#define EDGEFM_LISTS_GROUPS
constexpr uint32_t kGroupStep = 4;
constexpr uint32_t kMaxPassUnits = 8;

// A gather collects one unit's weights from four groups.
template <uint32_t kUnits>
class LayerDots {
 public:
  EDGEFM_INLINE void add(const uint8_t* inputs, const uint8_t* weights, size_t stride,
                         const uint32_t* groups) {
    const uint32x4_t addresses =
        vaddq_n_u32(vmulq_n_u32(vldrwq_u32(groups), stride), reinterpret_cast<uintptr_t>(weights));
    const int8x16_t bytes =
        vreinterpretq_s8_s32(vldrwq_s32(reinterpret_cast<const int32_t*>(inputs)));
    // The sums need all eight even registers, which GCC would also use for other values.
    register int32_t s0 __asm__("r0") = sums_[0];
    register int32_t s1 __asm__("r2") = sums_[1];
    register int32_t s2 __asm__("r4") = sums_[2];
    register int32_t s3 __asm__("r6") = sums_[3];
    register int32_t s4 __asm__("r8") = sums_[4];
    register int32_t s5 __asm__("r10") = sums_[5];
    register int32_t s6 __asm__("r12") = sums_[6];
    register int32_t s7 __asm__("r14") = sums_[7];
    int8x16_t row;
#define EDGEFM_ADD_UNIT(unit) \
  "vldrw.u32 %q8, [%q9, #4 * " #unit "]\n\tvmlava.s8 %" #unit ", %q8, %q10\n\t"
    __asm__(EDGEFM_ADD_UNIT(0) EDGEFM_ADD_UNIT(1) EDGEFM_ADD_UNIT(2) EDGEFM_ADD_UNIT(3)
                EDGEFM_ADD_UNIT(4) EDGEFM_ADD_UNIT(5) EDGEFM_ADD_UNIT(6) EDGEFM_ADD_UNIT(7)
            : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3), "+r"(s4), "+r"(s5), "+r"(s6), "+r"(s7),
              "=&w"(row)
            : "w"(addresses), "w"(bytes));
#undef EDGEFM_ADD_UNIT
    const int32_t sums[kUnits] = {s0, s1, s2, s3, s4, s5, s6, s7};
    EDGEFM_UNROLL
    for (uint32_t unit = 0; unit < kUnits; ++unit) sums_[unit] = sums[unit];
  }

  EDGEFM_INLINE void store(int32_t* dots) const {
    EDGEFM_UNROLL
    for (uint32_t unit = 0; unit < kUnits; ++unit) format::store<4>(dots + unit, sums_[unit]);
  }

 private:
  int32_t sums_[kUnits] = {};
};

// In assembly, because GCC would move the sums to other registers and back for every four groups.
// A pass starts with products that do not accumulate, and its last gather advances `first`.
#define EDGEFM_HAS_PANEL_PRODUCT
EDGEFM_INLINE void multiply_panel_groups(const uint8_t* inputs, const uint8_t* inputs_end,
                                         const uint8_t* weights, size_t stride, int32_t* dots,
                                         const int32_t* dots_end) {
  // The word before each of the first four groups' weights.
  uint32x4_t first = vaddq_n_u32(vmulq_n_u32(vidupq_n_u32(0, 1), stride),
                                 reinterpret_cast<uintptr_t>(weights) - 4);
  const size_t step = kGroupStep * stride;
  uint32x4_t later;
  int8x16_t bytes;
  int8x16_t row;
  // These two move to the stack, since Clang would take a register for each memory operand.
  register const uint8_t* first_input __asm__("r0") = inputs;
  register const int32_t* last_dots __asm__("r2") = dots_end;
  const uint8_t* input = nullptr;
  // clang-format off
#define EDGEFM_DOT(instruction, sum, address) \
  "vldrw.u32 %q[row], " address "\n\t" instruction " " sum ", %q[row], %q[bytes]\n\t"
#define EDGEFM_FIRST(sum, offset) EDGEFM_DOT("vmlav.s8", sum, "[%q[first], #" offset)
#define EDGEFM_LATER(sum, offset) EDGEFM_DOT("vmlava.s8", sum, "[%q[later], #" offset "]")
  __asm__ volatile(
      "push {r0, r2}\n\t1: ldr %[input], [sp]\n\tvldrw.u32 %q[bytes], [%[input]], #16\n\t"
      EDGEFM_FIRST("r0", "4]") EDGEFM_FIRST("r2", "8]") EDGEFM_FIRST("r4", "12]")
      EDGEFM_FIRST("r6", "16]") EDGEFM_FIRST("r8", "20]") EDGEFM_FIRST("r10", "24]")
      EDGEFM_FIRST("r12", "28]") EDGEFM_FIRST("r14", "32]!")
      "vadd.i32 %q[later], %q[first], %[step]\n\tcmp %[input], %[inputs_end]\n\tbeq 3f\n\t"
      "2: vldrw.u32 %q[bytes], [%[input]], #16\n\t"
      EDGEFM_LATER("r0", "-28") EDGEFM_LATER("r2", "-24") EDGEFM_LATER("r4", "-20")
      EDGEFM_LATER("r6", "-16") EDGEFM_LATER("r8", "-12") EDGEFM_LATER("r10", "-8")
      EDGEFM_LATER("r12", "-4") EDGEFM_LATER("r14", "0")
      "vadd.i32 %q[later], %q[later], %[step]\n\tcmp %[input], %[inputs_end]\n\tbne 2b\n\t"
      "3: stm %[dots]!, {r0, r2, r4, r6, r8, r10, r12, r14}\n\t"
      "ldr r0, [sp, #4]\n\tcmp %[dots], r0\n\tbne 1b\n\tadd sp, #8"
      : [first] "+&w"(first), [later] "=&w"(later), [bytes] "=&w"(bytes), [row] "=&w"(row),
        [input] "=&r"(input), [dots] "+&r"(dots), "+&r"(first_input), "+&r"(last_dots)
      : [inputs_end] "r"(inputs_end), [step] "r"(step)
      : "r4", "r6", "r8", "r10", "r12", "r14", "cc", "memory");
#undef EDGEFM_LATER
#undef EDGEFM_FIRST
#undef EDGEFM_DOT
  // clang-format on
}

using IntVector = int32x4_t;
using UnsignedIntVector = uint32x4_t;
constexpr uint32_t kIntLanes = 4;
constexpr uint32_t kUnitStep = 16;
constexpr uint32_t kMaxTableUnits = kUnitStep;

EDGEFM_INLINE int32_t reduce_max_int(IntVector x) { return vmaxvq_s32(INT32_MIN, x); }

EDGEFM_INLINE IntVector load_ints(const int32_t* from) { return vldrwq_s32(from); }
EDGEFM_INLINE void store_ints(int32_t* to, IntVector x) { vstrwq_s32(to, x); }
EDGEFM_INLINE IntVector multiply_add_ints(IntVector a, int32_t b, IntVector c) {
  return vmlaq_n_s32(c, a, b);
}

EDGEFM_INLINE IntVector multiply_fraction(IntVector x, int32_t gain) {
  return vqrdmulhq_n_s32(x, gain << 16);
}

// These two are in assembly, so that the narrow loads or stores share one address register.
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kUnitStep / kIntLanes], const uint8_t* bytes,
                                    int32_t multiplier) {
  IntVector row;
#define EDGEFM_ADD_VECTOR(v) "vldrb.s32 %q4, [%5, #4 * " #v "]\n\tvmla.s32 %q" #v ", %q4, %6\n\t"
  __asm__(EDGEFM_ADD_VECTOR(0) EDGEFM_ADD_VECTOR(1) EDGEFM_ADD_VECTOR(2) EDGEFM_ADD_VECTOR(3)
          : "+w"(sums[0]), "+w"(sums[1]), "+w"(sums[2]), "+w"(sums[3]), "=&w"(row)
          : "l"(bytes), "r"(multiplier));
#undef EDGEFM_ADD_VECTOR
}

EDGEFM_INLINE void store_codes(uint8_t* to, const IntVector (&codes)[kUnitStep / kIntLanes]) {
  __asm__(
      "vstrb.32 %q2, [%1]\n\tvstrb.32 %q3, [%1, #4]\n\t"
      "vstrb.32 %q4, [%1, #8]\n\tvstrb.32 %q5, [%1, #12]"
      : "=m"(*reinterpret_cast<uint8_t (*)[kUnitStep]>(to))
      : "l"(to), "w"(codes[0]), "w"(codes[1]), "w"(codes[2]), "w"(codes[3]));
}

EDGEFM_INLINE void rescale_bytes(uint8_t* to, const uint8_t* from, int16_t gain) {
  vstrbq_s16(reinterpret_cast<int8_t*>(to),
             vqrdmulhq_n_s16(vldrbq_s16(reinterpret_cast<const int8_t*>(from)), gain));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
