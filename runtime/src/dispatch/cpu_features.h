// The processor features that instruction_sets.cmake can require.
#pragma once

#include <cstdint>

#include "base/target.h"

namespace edgefm::runtime {

enum CpuFeature : uint32_t {
  EDGEFM_CPU_SSSE3 = 1U << 0U,
  EDGEFM_CPU_SSE4_1 = 1U << 1U,
  EDGEFM_CPU_SSE4_2 = 1U << 2U,
  EDGEFM_CPU_POPCNT = 1U << 3U,
  EDGEFM_CPU_AVX = 1U << 4U,
  EDGEFM_CPU_AVX2 = 1U << 5U,
  EDGEFM_CPU_FMA = 1U << 6U,
  EDGEFM_CPU_F16C = 1U << 7U,
  EDGEFM_CPU_BMI = 1U << 8U,
  EDGEFM_CPU_BMI2 = 1U << 9U,
  EDGEFM_CPU_AVX512F = 1U << 10U,
  EDGEFM_CPU_AVX512BW = 1U << 11U,
  EDGEFM_CPU_AVX512DQ = 1U << 12U,
  EDGEFM_CPU_AVX512VL = 1U << 13U,
  EDGEFM_CPU_AVX512VNNI = 1U << 14U,
  EDGEFM_CPU_NEON = 1U << 15U,
  EDGEFM_CPU_DOTPROD = 1U << 16U,
  EDGEFM_CPU_I8MM = 1U << 17U,
  EDGEFM_CPU_AVXVNNI = 1U << 18U,
  EDGEFM_CPU_SSE3 = 1U << 19U,
};

// A mask of the features that both the processor and the operating system support.
#if defined(EDGEFM_TARGET_X86_64) || defined(EDGEFM_TARGET_NEON)
uint32_t detect_cpu_features();
#else
constexpr uint32_t detect_cpu_features() { return 0; }
#endif

}  // namespace edgefm::runtime
