// The hash of a vocabulary's keys. Files store its results, so it must never change.
//
// It has 128 bits of state and one operation, a 64 x 64 -> 128-bit multiplication: one instruction
// on a 64-bit processor, and four multiplications on a 32-bit one. It is not cryptographic.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bits.h"

namespace edgefm::format {

struct ByteRange {
  const uint8_t* bytes;  // may be null if `size` is 0
  uint32_t size;
};

struct Uint128 {
  uint64_t low;
  uint64_t high;
};

// Disjoint parts of the state. An unknown key's slot therefore says nothing about its fingerprint,
// which equals the one in that slot with probability 2^-32.
struct KeyHash {
  uint32_t bucket;
  uint32_t position;
  uint32_t fingerprint;
};

EDGEFM_INLINE uint32_t get_low_word(uint64_t number) { return static_cast<uint32_t>(number); }
EDGEFM_INLINE uint32_t get_high_word(uint64_t number) { return get_low_word(number >> 32U); }
EDGEFM_INLINE uint64_t join_words(uint32_t low, uint32_t high) {
  return uint64_t{high} << 32U | low;
}

// The result cannot overflow.
EDGEFM_INLINE uint64_t multiply_add(uint32_t a, uint32_t b, uint32_t low, uint32_t high) {
#if defined(__arm__) && defined(__ARM_FEATURE_DSP) && __ARM_ARCH >= 6
  // GCC 12 does not select this instruction, and takes five.
  __asm__("umaal %0, %1, %2, %3" : "+r"(low), "+r"(high) : "r"(a), "r"(b));
  return join_words(low, high);
#else
  return uint64_t{a} * b + low + high;
#endif
}

EDGEFM_INLINE Uint128 multiply_wide(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  const __uint128_t product = __uint128_t{a} * b;
  return {static_cast<uint64_t>(product), static_cast<uint64_t>(product >> 64U)};
#else
  const uint64_t low = uint64_t{get_low_word(a)} * get_low_word(b);
  const uint64_t cross = uint64_t{get_high_word(a)} * get_low_word(b);
  const uint64_t middle =
      multiply_add(get_low_word(a), get_high_word(b), get_high_word(low), get_low_word(cross));
  return {join_words(get_low_word(low), get_low_word(middle)),
          multiply_add(get_high_word(a), get_high_word(b), get_high_word(cross),
                       get_high_word(middle))};
#endif
}

// The fractional bits of sqrt(11) and sqrt(13).
inline constexpr Uint128 kHashConstants{0x510E527FADE682D1, 0x9B05688C2B3E6C1F};

EDGEFM_INLINE Uint128 mix_block(Uint128 state, Uint128 block) {
  const Uint128* constants = &kHashConstants;
#ifdef __arm__
  // Forces loads. GCC would split the XOR of each word into four, with 8-bit immediates.
  __asm__("" : "+r"(constants));
#endif
  return multiply_wide(state.low ^ block.low ^ constants->low,
                       state.high ^ block.high ^ constants->high);
}

// One load where the target allows unaligned ones.
EDGEFM_INLINE uint32_t load_text_word(const uint8_t* bytes) {
  return uint32_t{bytes[0]} | uint32_t{bytes[1]} << 8U | uint32_t{bytes[2]} << 16U |
         uint32_t{bytes[3]} << 24U;
}

constexpr uint32_t kHashBlockSize = 16;

EDGEFM_INLINE uint64_t load_text_double_word(const uint8_t* bytes) {
  return join_words(load_text_word(bytes), load_text_word(bytes + sizeof(uint32_t)));
}

// Up to kHashBlockSize bytes as a little-endian number, from loads at both ends that may overlap.
EDGEFM_INLINE Uint128 load_text_block(const uint8_t* bytes, size_t size) {
  if (__builtin_expect(size > 8, 1)) {
    return {load_text_double_word(bytes),
            load_text_double_word(bytes + size - 8) >> (kHashBlockSize - size) * 8};
  }
  if (size >= 4) {
    return {load_text_word(bytes) | uint64_t{load_text_word(bytes + size - 4)} << (size - 4) * 8,
            0};
  }
  if (size == 0) return {0, 0};
  return {uint32_t{bytes[0]} | uint32_t{bytes[size / 2]} << size / 2 * 8 |
              uint32_t{bytes[size - 1]} << (size - 1) * 8,
          0};
}

// The size has a round of its own, where no text can cancel a difference in it.
EDGEFM_INLINE KeyHash finish_hash(Uint128 state, size_t size) {
  state = mix_block(state, {size, 0});
  // The two middle words of a product are uniform. The outer ones are biased at opposite ends.
  return {get_low_word(state.high), get_low_word(state.low) ^ get_high_word(state.high),
          get_high_word(state.low)};
}

EDGEFM_INLINE KeyHash hash_text(ByteRange key, uint32_t seed) {
  Uint128 state{0, seed};
  // The last block ends with the key, and so may overlap the one before it.
  const size_t block_size = key.size < kHashBlockSize ? key.size : kHashBlockSize;
  const size_t last_offset = key.size - block_size;
  for (size_t offset = 0;; offset += kHashBlockSize) {
    const bool is_last = offset >= last_offset;
    state =
        mix_block(state, load_text_block(key.bytes + (is_last ? last_offset : offset), block_size));
    if (is_last) return finish_hash(state, key.size);
  }
}

// hash_text of at most kHashBlockSize bytes, which `block` holds as a little-endian number.
EDGEFM_INLINE KeyHash hash_block(Uint128 block, size_t size, uint32_t seed) {
  return finish_hash(mix_block({0, seed}, block), size);
}

EDGEFM_INLINE KeyHash hash_integer(uint64_t key, uint32_t seed) {
  return hash_block({key, 0}, 0, seed);
}

// Maps a uniform word to a number below `count`, without a division.
EDGEFM_INLINE uint32_t reduce_to_range(uint32_t word, uint32_t count) {
  return get_high_word(uint64_t{word} * count);
}

// The multiplier is 2^32 over the golden ratio, so consecutive pilots spread over all positions.
EDGEFM_INLINE uint32_t compute_position(uint32_t position_hash, uint32_t pilot, uint32_t count) {
  return reduce_to_range((position_hash ^ pilot) * 0x9E3779B1U, count);
}

}  // namespace edgefm::format
