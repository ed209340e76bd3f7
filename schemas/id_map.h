// The two forms of `Table.id_map`. In both, the ids that have rows of their own take rows 1, 2, ...
// in ascending order, and all other ids share row 0.
#pragma once

#include <cstdint>

#include "bits.h"
#include "format.h"

namespace edgefm::format {

constexpr uint32_t kIdsPerMapWord = 32;

// The bitmap is an array of these, one for every kIdsPerMapWord ids.
struct IdMapWord {
  uint32_t has_row;  // a bit for each id
  uint32_t first_row;
};

// The sparse map is an array of uint32_t: these words, the bucket starts, and the ascending ids.
// An id is in bucket `id >> shift`, whose ids have the indices from its start to the next start.
enum SparseMapWord : uint32_t { kSparseShift, kSparseIdsIndex, kSparseBucketStarts };

// One start for each bucket, and then the number of ids.
constexpr uint32_t count_bucket_starts(uint32_t field_size, uint32_t shift) {
  return ((field_size - 1) >> shift) + 2;
}

// Out of line to keep the kernels small, and static so that each instruction set has its own copy.
[[maybe_unused]] __attribute__((noinline)) static uint32_t find_sparse_row(const uint32_t* map,
                                                                           uint32_t id) {
  const uint32_t* const ids = map + map[kSparseIdsIndex];
  const uint32_t* const bucket = map + kSparseBucketStarts + (id >> map[kSparseShift]);
  for (uint32_t low = bucket[0], high = bucket[1]; low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (ids[middle] == id) return middle + 1;
    if (ids[middle] < id) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return 0;
}

// `table` has an id map, and `id` is less than its field's size.
EDGEFM_INLINE uint32_t find_mapped_row(const uint8_t* weights, const Table& table, uint32_t id) {
  const uint8_t* const map = weights + table.id_map();
  if (table.sparse()) return find_sparse_row(reinterpret_cast<const uint32_t*>(map), id);
  const IdMapWord& word = reinterpret_cast<const IdMapWord*>(map)[id / kIdsPerMapWord];
  const uint32_t bit = 1U << (id % kIdsPerMapWord);
  return (word.has_row & bit) != 0 ? word.first_row + count_bits(word.has_row & (bit - 1)) : 0;
}

}  // namespace edgefm::format
