#include "rank/integer_query.h"

#include <algorithm>

#include "table_rows.h"

namespace edgefm::runtime {

using format::kItemQuad;

static_assert(sizeof(QueryQuad) == kItemQuad * sizeof(float));

float compute_query_scale(const float* query, uint32_t quads) {
  // Rounding adds at most 4.2 to a run's high digits. The sum of all quantized magnitudes stays
  // within 2^24, so that a whole dot product fits 32 bits.
  constexpr float kMaxRunSum = 123 * kHighDigit;
  constexpr float kMaxTotalSum = 0x1p21F;
  float scale = 0x1p-110F;
  float all = 0;
  for (uint32_t first = 0; first < quads; first += kQueryRun) {
    const float* const end = query + size_t{kItemQuad} * std::min(first + kQueryRun, quads);
    for (uint32_t half = 0; half < kItemQuad; half += 2) {
      float sizes = 0;
      float balance = 0;
      for (const float* x = query + size_t{kItemQuad} * first; x != end; x += kItemQuad) {
        sizes += __builtin_fabsf(x[half]) + __builtin_fabsf(x[half + 1]);
        balance += x[half] + x[half + 1];
      }
      // Twice the larger of the positive and the negative total.
      scale = std::max(scale, (sizes + __builtin_fabsf(balance)) * (0.5F / kMaxRunSum));
      all += sizes;
    }
  }
  return std::max(scale, all * (1 / kMaxTotalSum));
}

QueryQuantization quantize_query(float* query, uint32_t quads, float scale) {
  const float inverse = 1 / scale;
  uint32_t total = 0;
  for (float* x = query; x != query + size_t{kItemQuad} * quads; x += kItemQuad) {
    QueryQuad quad;
    [[maybe_unused]] int32_t previous = 0;
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kItemQuad; ++i) {
      // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
      const auto level =
          static_cast<int16_t>(format::bit_cast<uint32_t>(x[i] * inverse + 0x1.8p23F));
#ifdef EDGEFM_TARGET_HELIUM
      quad.steps[i] = level - 256 * previous;
      previous = level;
#else
      const int32_t high = (level + kHighDigit / 2) >> 5;
      quad.high[i] = static_cast<int8_t>(high);
      quad.low[i] = static_cast<int8_t>(level - kHighDigit * high);
      (i % 2 == 0 ? quad.even : quad.odd)[i / 2] = level;
#endif
      total += static_cast<uint32_t>(level);
    }
    format::store<4>(x, quad);
  }
  return {scale, static_cast<int32_t>(0 - total * format::kItemZero)};
}

#ifdef EDGEFM_TARGET_X86_64
int32_t compute_coarse_offset(const QueryQuad* query, uint32_t quads) {
  // An item's number is in [-kItemZero, kItemZero), which bounds its product with a low digit.
  uint32_t total = 0;  // unsigned, so that overflow from a corrupt context is defined
  for (const QueryQuad* quad = query; quad != query + quads; ++quad) {
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kItemQuad; ++i)
      total += static_cast<uint32_t>(__builtin_abs(quad->low[i]) - kHighDigit * quad->high[i]);
  }
  return static_cast<int32_t>(total * format::kItemZero);
}
#endif

}  // namespace edgefm::runtime
