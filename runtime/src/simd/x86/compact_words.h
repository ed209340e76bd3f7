// Removes the zeros from eight words, on AVX2 and later.
#pragma once

namespace edgefm::runtime::EDGEFM_ISA {

#define EDGEFM_HAS_COMPACTION
constexpr uint32_t kCompactedWords = 8;

// For each mask, the indices of its set bits.
struct BitIndices {
  uint8_t indices[1U << kCompactedWords][kCompactedWords] = {};

  consteval BitIndices() {
    for (uint32_t mask = 0; mask < 1U << kCompactedWords; ++mask) {
      for (uint8_t bit = 0, count = 0; bit < kCompactedWords; ++bit) {
        if ((mask >> bit & 1U) != 0) indices[mask][count++] = bit;
      }
    }
  }
};
constexpr BitIndices kBitIndices;

// Writes the words at `from` that are not zero to `words`, and their indices plus `first_index` to
// `indices`. Returns their number, but writes kCompactedWords elements of each array.
EDGEFM_INLINE uint32_t compact_words(const uint8_t* from, uint32_t first_index, uint32_t* words,
                                     uint32_t* indices) {
  const auto all = load<__m256i>(from);
  const auto zeros = static_cast<uint32_t>(
      _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(all, _mm256_setzero_si256()))));
  const uint32_t mask = zeros ^ 0xFFU;
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(kBitIndices.indices[mask]));
  format::store(words, _mm256_permutevar8x32_epi32(all, order));
  format::store(indices, _mm256_add_epi32(order, _mm256_set1_epi32(static_cast<int>(first_index))));
  return static_cast<uint32_t>(__builtin_popcount(mask));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
