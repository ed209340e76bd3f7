// The target, as far as the compiler's options determine it. dispatch/instruction_sets.cmake lists
// the instruction sets that each EDGEFM_TARGET_* condition enables.
#pragma once

// Cortex-M, 32-bit RISC-V and Xtensa, where code size matters as much as speed.
#if (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M') || \
    (defined(__riscv) && __riscv_xlen == 32) || defined(__XTENSA__)
#define EDGEFM_MICROCONTROLLER
#ifndef __clang__
#define EDGEFM_MICROCONTROLLER_GCC
#endif
#endif

// For a function that several sources use. GCC would otherwise give each its own optimized clone.
#ifdef EDGEFM_MICROCONTROLLER_GCC
#define EDGEFM_SHARED inline __attribute__((noinline, noclone))
#else
#define EDGEFM_SHARED inline __attribute__((noinline))
#endif

// Float operations are library calls.
#if defined(__SOFTFP__) || defined(__XTENSA_SOFT_FLOAT__) || \
    (defined(__riscv) && !defined(__riscv_flen) && !defined(__riscv_zfinx))
#define EDGEFM_SOFT_FLOAT
#endif

// A microcontroller's build has one instruction set, because the compiler's options name the core.
#ifndef EDGEFM_MICROCONTROLLER
#define EDGEFM_TARGET_PORTABLE
#elif defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2) != 0
#define EDGEFM_TARGET_HELIUM
#elif defined(EDGEFM_SOFT_FLOAT)
#define EDGEFM_TARGET_FIXED_POINT
#elif defined(__ARM_FEATURE_DSP)
#define EDGEFM_TARGET_DSP
#else
#define EDGEFM_TARGET_PORTABLE
#endif

// These add instruction sets to the portable one. On 32-bit ARM, only Linux and Android report at
// run time whether the processor has NEON.
#if defined(__x86_64__)
#define EDGEFM_TARGET_X86_64
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define EDGEFM_TARGET_AARCH64
#define EDGEFM_TARGET_NEON
#elif defined(__arm__) && __ARM_ARCH >= 7 && !defined(EDGEFM_SOFT_FLOAT) && \
    !defined(EDGEFM_MICROCONTROLLER) && (defined(__ARM_NEON) || defined(__linux__))
#define EDGEFM_TARGET_NEON
#elif defined(__wasm_simd128__)
#define EDGEFM_TARGET_SIMD128
#endif
