// Hashes that tell one ranking request from another. They are never stored in a file.
#pragma once

#include <cstddef>
#include <cstdint>

#include "checksum.h"
#include "edgefm/score.h"

namespace edgefm::runtime {

// For an array of 32-bit or wider elements. A null array leaves the seed unchanged.
template <typename T>
uint32_t hash_array(const T* array, size_t count, uint32_t seed) {
  static_assert(alignof(T) >= 4);
  if (array == nullptr) return seed;
  return format::xxhash32<4>(reinterpret_cast<const uint8_t*>(array), count * sizeof(T), seed);
}

// Each step is a bijection, so rows that differ in one id, value or field never collide. For the
// few entries of a context, this takes a fifth of the instructions of xxHash32.
inline uint32_t hash_row(const edgefm_row& row) {
  uint32_t hash = row.count;
  const auto absorb = [&hash](uint32_t word) EDGEFM_INLINE_LAMBDA {
    hash = (hash ^ word) * 0x9E3779B1U;
    hash ^= hash >> 15U;
  };
  for (uint32_t i = 0; i < row.count; ++i) {
    absorb(row.ids[i]);
    if (row.values != nullptr) absorb(format::bit_cast<uint32_t>(row.values[i]));
    if (row.fields != nullptr) absorb(row.fields[i]);
  }
  return hash;
}

}  // namespace edgefm::runtime
