// The VNNI kernels, with SIMDe emulating the one instruction that VNNI adds to AVX2.
#include <immintrin.h>
#include <simde/x86/avx512/dpbusd.h>

static __attribute__((noinline)) __m256i emulated_dpbusd(__m256i sums, __m256i a, __m256i b) {
  return simde_mm256_dpbusd_epi32(sums, a, b);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define _mm256_dpbusd_avx_epi32 emulated_dpbusd
#define __AVXVNNI__ 1
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#define EDGEFM_ISA emulated_vnni
#define EDGEFM_ISA_PATH EDGEFM_PATH_AVX_VNNI
#define EDGEFM_ISA_PARENT avx2
#include "simd/avx_vnni/backend.h"

#include "kernels/select_kernels.h"

void edgefm_emulate_vnni(edgefm_model* model) {
  edgefm::runtime::ModelState& state = edgefm::runtime::get_state(model);
  state.kernels = edgefm::runtime::emulated_vnni::select_kernels(state);
}

// The sums of one run of a query and 8 items.
void edgefm_emulate_item_dots(const uint8_t* items, const edgefm::runtime::QueryQuad* run,
                              int32_t offset, float* sums) {
  using namespace edgefm::runtime;
  emulated_vnni::ItemDots dots{};
  dots.initialize(offset);
  dots.add<kQueryRun>(items, run);
  emulated_vnni::store_floats(sums, dots.reduce(offset));
}
