#include "dispatch/cpu_features.h"

#if defined(EDGEFM_TARGET_X86_64)
#include <cpuid.h>
#elif defined(EDGEFM_TARGET_NEON) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(EDGEFM_TARGET_AARCH64) && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace edgefm::runtime {
namespace {

[[maybe_unused]] constexpr uint32_t test_bits(uint64_t word, uint64_t bits, uint32_t feature) {
  return (word & bits) == bits ? feature : 0;
}

}  // namespace

#if defined(EDGEFM_TARGET_X86_64)

// __builtin_cpu_supports would link a mutable global and a static constructor.
uint32_t detect_cpu_features() {
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  const uint32_t leaf_1 = ecx;
  uint32_t features = test_bits(leaf_1, bit_SSE3, EDGEFM_CPU_SSE3) |
                      test_bits(leaf_1, bit_SSSE3, EDGEFM_CPU_SSSE3) |
                      test_bits(leaf_1, bit_SSE4_1, EDGEFM_CPU_SSE4_1) |
                      test_bits(leaf_1, bit_SSE4_2, EDGEFM_CPU_SSE4_2) |
                      test_bits(leaf_1, bit_POPCNT, EDGEFM_CPU_POPCNT);
  // Firmware can limit the highest leaf, and a higher one then returns unrelated bits.
  if ((leaf_1 & bit_OSXSAVE) == 0 || __get_cpuid_max(0, nullptr) < 7) return features;

  // XCR0 lists the registers that the operating system saves.
  constexpr uint32_t kYmmState = 0x06;
  constexpr uint32_t kZmmState = 0xE6;
  uint32_t xcr0 = 0;
  __asm__("xgetbv" : "=a"(xcr0), "=d"(edx) : "c"(0));
  if ((xcr0 & kYmmState) != kYmmState) return features;
  // A subleaf that the processor lacks returns zeros.
  __cpuid_count(7, 1, eax, ebx, ecx, edx);
  features |= test_bits(eax, bit_AVXVNNI, EDGEFM_CPU_AVXVNNI);
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  features |=
      test_bits(leaf_1, bit_AVX, EDGEFM_CPU_AVX) | test_bits(leaf_1, bit_FMA, EDGEFM_CPU_FMA) |
      test_bits(leaf_1, bit_F16C, EDGEFM_CPU_F16C) | test_bits(ebx, bit_AVX2, EDGEFM_CPU_AVX2) |
      test_bits(ebx, bit_BMI, EDGEFM_CPU_BMI) | test_bits(ebx, bit_BMI2, EDGEFM_CPU_BMI2);
  if ((xcr0 & kZmmState) != kZmmState) return features;
  return features | test_bits(ebx, bit_AVX512F, EDGEFM_CPU_AVX512F) |
         test_bits(ebx, bit_AVX512BW, EDGEFM_CPU_AVX512BW) |
         test_bits(ebx, bit_AVX512DQ, EDGEFM_CPU_AVX512DQ) |
         test_bits(ebx, bit_AVX512VL, EDGEFM_CPU_AVX512VL) |
         test_bits(ecx, bit_AVX512VNNI, EDGEFM_CPU_AVX512VNNI);
}

#elif defined(EDGEFM_TARGET_NEON)

namespace {

// The features that the compiler's options for this file already require.
constexpr uint32_t kBaselineFeatures =
#ifdef __ARM_NEON
    EDGEFM_CPU_NEON |
#endif
#ifdef __ARM_FEATURE_DOTPROD
    EDGEFM_CPU_DOTPROD |
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
    EDGEFM_CPU_I8MM |
#endif
    0U;

// Linux's bits are spelled out, because glibc, musl and Android's bionic do not all name them.
#if defined(__linux__) && defined(EDGEFM_TARGET_AARCH64)

uint32_t query_system_features() {
  constexpr uint64_t kDotprodBit = 1U << 20U;  // HWCAP_ASIMDDP
  constexpr uint64_t kI8mmBit = 1U << 13U;     // HWCAP2_I8MM
  return test_bits(getauxval(AT_HWCAP), kDotprodBit, EDGEFM_CPU_DOTPROD) |
         test_bits(getauxval(AT_HWCAP2), kI8mmBit, EDGEFM_CPU_I8MM);
}

#elif defined(__linux__)

uint32_t query_system_features() {
  constexpr uint64_t kNeonBit = 1U << 12U;  // HWCAP_NEON
  return test_bits(getauxval(AT_HWCAP), kNeonBit, EDGEFM_CPU_NEON);
}

#elif defined(__APPLE__) && defined(EDGEFM_TARGET_AARCH64)

// A system that predates `name` fails the call.
uint32_t query_feature(const char* name, uint32_t feature) {
  int is_supported = 0;
  size_t size = sizeof(is_supported);
  return sysctlbyname(name, &is_supported, &size, nullptr, 0) == 0 && is_supported != 0 ? feature
                                                                                        : 0;
}

uint32_t query_system_features() {
  return query_feature("hw.optional.arm.FEAT_DotProd", EDGEFM_CPU_DOTPROD) |
         query_feature("hw.optional.arm.FEAT_I8MM", EDGEFM_CPU_I8MM);
}

#else

uint32_t query_system_features() { return 0; }

#endif

}  // namespace

uint32_t detect_cpu_features() { return kBaselineFeatures | query_system_features(); }

#endif

}  // namespace edgefm::runtime
