// A patch: a PatchHeader, and then commands that produce the target file from start to end.
//
// A command starts with the number `length << 2 | PatchCommand`, where `length` is not 0. Numbers
// are LEB128. A source position starts at 0, and every command advances it by `length`, so that a
// copy that follows replaced bytes needs no operand.
#pragma once

#include <cstdint>

namespace edgefm::format {

struct PatchHeader {
  static constexpr uint32_t kMagic = 0x50'4D'46'45;  // "EFMP"
  static constexpr uint32_t kVersion = 1;

  uint32_t magic;
  uint32_t version;
  // As in each file's Header.
  uint32_t source_size;
  uint32_t source_checksum;
  uint32_t target_size;
  uint32_t target_checksum;
};

enum class PatchCommand : uint32_t {
  kLiteral,  // `length` bytes follow
  kCopy,     // copies `length` bytes from the source position
  kSeek,     // a zigzag-coded number follows, which is added to the source position; then as kCopy
};

constexpr uint32_t kPatchCommandBits = 2;
constexpr uint32_t kMaxPatchCommandLength = UINT32_MAX >> kPatchCommandBits;

// Both treat `distance` as a two's-complement number.
constexpr uint32_t encode_zigzag(uint32_t distance) {
  return distance << 1U ^ (0 - (distance >> 31U));
}
constexpr uint32_t decode_zigzag(uint32_t code) { return code >> 1U ^ (0 - (code & 1U)); }

}  // namespace edgefm::format
