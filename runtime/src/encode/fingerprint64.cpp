// The constants and the order of the steps are the function's definition, frozen by its authors.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "bits.h"
#include "encode/fingerprint64.h"

namespace edgefm::runtime {
namespace {

constexpr uint64_t kOdd0 = 0xC3A5C85C97CB3127;
constexpr uint64_t kOdd1 = 0xB492B66FBE98F273;
constexpr uint64_t kOdd2 = 0x9AE16A3B2F90404F;

struct Pair {
  uint64_t low = 0;
  uint64_t high = 0;
};

uint64_t load_word(const uint8_t* bytes) { return format::load<uint64_t>(bytes); }
uint64_t rotate_right(uint64_t x, uint32_t bits) { return x >> bits | x << (64 - bits); }
uint64_t shift_mix(uint64_t x) { return x ^ x >> 47U; }

uint64_t merge(Pair pair, uint64_t multiplier) {
  return shift_mix((pair.high ^ shift_mix((pair.low ^ pair.high) * multiplier)) * multiplier) *
         multiplier;
}

Pair mix_four(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
  return {rotate_right(a + b, 43) + rotate_right(c, 30) + d, a + rotate_right(b + salt, 18) + c};
}

uint64_t hash_up_to_3(const uint8_t* bytes, uint32_t size) {
  if (size == 0) return kOdd2;
  const uint64_t front = bytes[0] + bytes[size / 2] * 256U;
  const uint64_t back = size + bytes[size - 1] * 4U;
  return shift_mix(front * kOdd2 ^ back * kOdd0) * kOdd2;
}

// Reads from both ends, overlapping in the middle.
uint64_t hash_up_to_64(const uint8_t* bytes, uint32_t size) {
  const uint8_t* const end = bytes + size;
  const uint64_t multiplier = kOdd2 + uint64_t{size} * 2;
  Pair pair;
  if (size < 8) {
    pair = {size + uint64_t{format::load<uint32_t>(bytes)} * 8, format::load<uint32_t>(end - 4)};
  } else if (size <= 16) {
    const uint64_t front = load_word(bytes) + kOdd2;
    const uint64_t back = load_word(end - 8);
    pair = {rotate_right(back, 37) * multiplier + front,
            (rotate_right(front, 25) + back) * multiplier};
  } else {
    const uint64_t front = load_word(bytes) * (size <= 32 ? kOdd1 : kOdd2);
    pair = mix_four(front, load_word(bytes + 8), load_word(end - 8) * multiplier,
                    load_word(end - 16) * kOdd2, kOdd2);
    if (size > 32) {
      pair = mix_four(load_word(bytes + 16) * multiplier, load_word(bytes + 24),
                      (pair.low + load_word(end - 32)) * multiplier,
                      (merge(pair, multiplier) + load_word(end - 24)) * multiplier, front);
    }
  }
  return merge(pair, multiplier);
}

Pair absorb_32(const uint8_t* bytes, Pair seed) {
  const uint64_t first = seed.low + load_word(bytes);
  const uint64_t three = first + load_word(bytes + 8) + load_word(bytes + 16);
  const uint64_t last = load_word(bytes + 24);
  return {three + last,
          rotate_right(seed.high + first + last, 21) + rotate_right(three, 44) + first};
}

struct LongState {
  uint64_t x;
  uint64_t y;
  uint64_t z;
  Pair front;
  Pair back;

  void absorb_64(const uint8_t* block, uint64_t multiplier, uint64_t weight) {
    const uint64_t next_z =
        rotate_right(x + y + front.low + load_word(block + 8), 37) * multiplier ^
        back.high * weight;
    y = rotate_right(y + front.high + load_word(block + 48), 42) * multiplier + front.low * weight +
        load_word(block + 40);
    x = rotate_right(z + back.low, 33) * multiplier;
    z = next_z;
    front = absorb_32(block, {front.high * multiplier, z + back.low});
    back = absorb_32(block + 32, {x + back.high, y + load_word(block + 16)});
  }
};

uint64_t hash_long(const uint8_t* bytes, uint32_t size) {
  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kStart = kSeed * kOdd1 + 113;
  LongState state{
      kSeed * kOdd2 + load_word(bytes), kStart, shift_mix(kStart * kOdd2 + 113) * kOdd2, {}, {}};
  for (uint32_t done = 0; size - done > 64; done += 64) state.absorb_64(bytes + done, kOdd1, 1);

  const uint64_t multiplier = kOdd1 + state.z % 256 * 2;
  state.back.low += (size - 1) % 64;
  state.front.low += state.back.low;
  state.back.low += state.front.low;
  state.absorb_64(bytes + size - 64, multiplier, 9);
  const uint64_t low = merge({state.front.low, state.back.low}, multiplier);
  const uint64_t high = merge({state.front.high, state.back.high}, multiplier);
  return merge({low + shift_mix(state.y) * kOdd0 + state.z, high + state.x}, multiplier);
}

}  // namespace

uint64_t fingerprint64(const uint8_t* bytes, uint32_t size) {
  if (size < 4) return hash_up_to_3(bytes, size);
  return size <= 64 ? hash_up_to_64(bytes, size) : hash_long(bytes, size);
}

}  // namespace edgefm::runtime
