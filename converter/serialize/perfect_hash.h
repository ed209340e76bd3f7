// Builds the minimal perfect hash of a vocabulary, which encoders.fbs describes.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "key_hash.h"

namespace edgefm::serialize {

struct PerfectHash {
  uint32_t seed = 0;
  uint32_t position_count = 0;
  std::vector<uint16_t> pilots;          // for each bucket
  std::vector<uint32_t> remapped_slots;  // for each position from the number of keys on
  std::vector<uint32_t> key_indices;     // for each slot
};

using KeyHasher = std::function<format::KeyHash(uint32_t key_index, uint32_t seed)>;

// Takes expected linear time. The keys must be distinct, and their order changes only
// `key_indices`.
PerfectHash build_perfect_hash(uint32_t key_count, const KeyHasher& hash_key);

// The same, but keeps most keys of `deployed` in their slots. That is a stored vocabulary, or is
// empty. If it cannot take the keys, the result has more spare positions for later additions.
PerfectHash extend_perfect_hash(uint32_t key_count, const KeyHasher& hash_key,
                                std::string_view deployed);

}  // namespace edgefm::serialize
