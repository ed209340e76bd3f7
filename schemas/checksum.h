// The file's checksum: xxHash32, from its published specification.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bits.h"
#include "format.h"

namespace edgefm::format {

// The steps of xxHash32. Every `bytes` is a multiple of kAlignment.
template <size_t kAlignment>
struct Xxhash32 {
  static constexpr uint32_t kStripeSize = 16;
  static constexpr uint32_t kPrime1 = 0x9E3779B1U;
  static constexpr uint32_t kPrime2 = 0x85EBCA77U;
  static constexpr uint32_t kPrime3 = 0xC2B2AE3DU;
  static constexpr uint32_t kPrime4 = 0x27D4EB2FU;
  static constexpr uint32_t kPrime5 = 0x165667B1U;

  uint32_t a, b, c, d;

  static EDGEFM_INLINE Xxhash32 start(uint32_t seed) {
    return {seed + kPrime1 + kPrime2, seed + kPrime2, seed, seed - kPrime1};
  }

  EDGEFM_INLINE void absorb_stripe(const uint8_t* bytes) {
    a = absorb_word(a, bytes);
    b = absorb_word(b, bytes + 4);
    c = absorb_word(c, bytes + 8);
    d = absorb_word(d, bytes + 12);
  }

  EDGEFM_INLINE uint32_t merge_lanes() const {
    return rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
  }

  // `hash` includes the input's size. [bytes, end) is what follows the last whole stripe.
  static EDGEFM_INLINE uint32_t finish(uint32_t hash, const uint8_t* bytes, const uint8_t* end) {
    for (; end - bytes >= 4; bytes += 4) {
      hash = rotate(hash + load<uint32_t, kAlignment>(bytes) * kPrime3, 17) * kPrime4;
    }
    for (; bytes != end; ++bytes) hash = rotate(hash + *bytes * kPrime5, 11) * kPrime1;
    hash = (hash ^ hash >> 15U) * kPrime2;
    hash = (hash ^ hash >> 13U) * kPrime3;
    return hash ^ hash >> 16U;
  }

 private:
  static EDGEFM_INLINE uint32_t rotate(uint32_t x, uint32_t bits) {
    return x << bits | x >> (32 - bits);
  }

  static EDGEFM_INLINE uint32_t absorb_word(uint32_t lane, const uint8_t* word) {
    lane = rotate(lane + load<uint32_t, kAlignment>(word) * kPrime2, 13) * kPrime1;
    // Prevents the compiler from vectorizing the four lanes, which is slower than scalar code.
    __asm__("" : "+r"(lane));
    return lane;
  }
};

// `bytes` is a multiple of kAlignment.
template <size_t kAlignment = 1>
uint32_t xxhash32(const uint8_t* bytes, size_t size, uint32_t seed) {
  using Steps = Xxhash32<kAlignment>;
  const uint8_t* const end = bytes + size;
  uint32_t hash = seed + Steps::kPrime5;
  if (size >= Steps::kStripeSize) {
    Steps lanes = Steps::start(seed);
    for (; end - bytes >= ptrdiff_t{Steps::kStripeSize}; bytes += Steps::kStripeSize)
      lanes.absorb_stripe(bytes);
    hash = lanes.merge_lanes();
  }
  return Steps::finish(hash + static_cast<uint32_t>(size), bytes, end);
}

// `file` is aligned to 4 bytes, and `size` is at least kChecksumEnd.
inline uint32_t compute_file_checksum(const uint8_t* file, size_t size) {
  return xxhash32<4>(file + kChecksumEnd, size - kChecksumEnd,
                     xxhash32<4>(file, kChecksumOffset, 0));
}

}  // namespace edgefm::format
