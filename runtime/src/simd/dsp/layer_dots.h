// An int8 layer's primitives on the DSP extension. simd/portable/layer_dots.h and layer_ints.h
// specify them.
#pragma once

#include "layer_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

constexpr bool kUnsignedInputs = false;
constexpr uint32_t kMaxPassUnits = 4;
constexpr uint32_t kMaxTableUnits = 8;

// In assembly, because GCC spills around every group. It takes 12 registers, and keeps the other
// arguments on the stack itself, since Clang would take a register for each memory operand.
#define EDGEFM_HAS_PANEL_PRODUCT
EDGEFM_INLINE void multiply_panel_groups(const uint8_t* inputs, const uint8_t* inputs_end,
                                         const uint8_t* weights, size_t stride, int32_t* dots,
                                         const int32_t* dots_end) {
  uint32_t registers[6];
  // clang-format off
#define EDGEFM_ADD_UNIT(sum, word)                                                \
  "sxtb16 %[halves], " word "\n\tsmlad " sum ", %[halves], %[even], " sum "\n\t"  \
  "sxtb16 " word ", " word ", ror #8\n\tsmlad " sum ", " word ", %[odd], " sum "\n\t"
#define EDGEFM_ADD_GROUP                                                          \
  "ldr %[odd], [%[input]], #4\n\tcbz %[odd], 3f\n\t"                              \
  "sxtb16 %[even], %[odd]\n\tsxtb16 %[odd], %[odd], ror #8\n\t"                   \
  "ldrd %[first], %[second], [%[group]]\n\t"                                      \
  EDGEFM_ADD_UNIT("%0", "%[first]") EDGEFM_ADD_UNIT("%1", "%[second]")            \
  "ldrd %[first], %[second], [%[group], #8]\n\t"                                  \
  EDGEFM_ADD_UNIT("%2", "%[first]") EDGEFM_ADD_UNIT("%3", "%[second]")            \
  "3: add %[group], %[stride]\n\t"
  __asm__ volatile(
      "sub sp, #24\n\tstrd %0, %1, [sp]\n\tstrd %2, %3, [sp, #8]\n\tstr %[group], [sp, #16]\n\t"
      "1: movs %0, #0\n\tmovs %1, #0\n\tmovs %2, #0\n\tmovs %3, #0\n\t"
      "ldr %[input], [sp]\n\t"
      "ldr %[group], [sp, #16]\n\tadd %[odd], %[group], #16\n\tstr %[odd], [sp, #16]\n\t"
      "2: " EDGEFM_ADD_GROUP EDGEFM_ADD_GROUP EDGEFM_ADD_GROUP EDGEFM_ADD_GROUP
      "ldr %[odd], [sp, #4]\n\tcmp %[input], %[odd]\n\tbne 2b\n\t"
      "ldrd %[odd], %[even], [sp, #8]\n\t"
      "strd %0, %1, [%[odd]], #8\n\tstrd %2, %3, [%[odd]], #8\n\tstr %[odd], [sp, #8]\n\t"
      "cmp %[odd], %[even]\n\tbne 1b\n\tadd sp, #24"
      // The first four become the sums.
      : "+&r"(inputs), "+&r"(inputs_end), "+&r"(dots), "+&r"(dots_end), [group] "+&r"(weights),
        [odd] "=&l"(registers[0]), [even] "=&r"(registers[1]), [first] "=&r"(registers[2]),
        [second] "=&r"(registers[3]), [halves] "=&r"(registers[4]), [input] "=&r"(registers[5])
      : [stride] "r"(stride)
      : "cc", "memory");
#undef EDGEFM_ADD_GROUP
#undef EDGEFM_ADD_UNIT
  // clang-format on
}

}  // namespace edgefm::runtime::EDGEFM_ISA

#include "simd/portable/layer_ints.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Takes precedence over the portable template. `bytes` is aligned to 4.
EDGEFM_INLINE void add_scaled_bytes(IntVector (&sums)[kMaxTableUnits], const uint8_t* bytes,
                                    int32_t multiplier) {
  int32_t words[2] = {};
  __asm__("ldrd %0, %1, [%2]"
          : "=r"(words[0]), "=r"(words[1])
          : "r"(bytes), "m"(*reinterpret_cast<const uint8_t (*)[kMaxTableUnits]>(bytes)));
  EDGEFM_UNROLL
  for (uint32_t i = 0; i < kMaxTableUnits; i += 4) {
    int32_t word = words[i / 4];
    int32_t halves = 0;
    __asm__(
        "sxtb16 %5, %4\n\tsmlabb %0, %5, %6, %0\n\tsmlatb %2, %5, %6, %2\n\t"
        "sxtb16 %4, %4, ror #8\n\tsmlabb %1, %4, %6, %1\n\tsmlatb %3, %4, %6, %3"
        : "+&r"(sums[i]), "+&r"(sums[i + 1]), "+&r"(sums[i + 2]), "+r"(sums[i + 3]), "+&r"(word),
          "=&r"(halves)
        : "r"(multiplier));
  }
}

}  // namespace edgefm::runtime::EDGEFM_ISA
