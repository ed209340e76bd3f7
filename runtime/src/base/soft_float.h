// Float multiplication and addition for RV32 cores without an FPU. GCC's generic routines take
// 104 and 65 instructions there. These give the same bits, and call them for unusual operands.
#pragma once

// The redirection below must apply only to the runtime's own objects, which LTO would merge.
#if defined(__riscv) && __riscv_xlen == 32 && defined(__riscv_mul) && !defined(__riscv_flen) && \
    !defined(__riscv_zfinx) && !defined(__clang__) && defined(EDGEFM_WITHOUT_LTO)
#define EDGEFM_HAS_FLOAT_ROUTINES

#ifndef EDGEFM_DEFINES_FLOAT_ROUTINES
__asm__(
    ".set __mulsf3, edgefm_private_multiply_floats\n"
    ".set __addsf3, edgefm_private_add_floats\n"
    ".set __subsf3, edgefm_private_subtract_floats");
#endif
#endif
