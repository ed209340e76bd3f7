// The generated schema code and the layout rules that writer and reader share.
// Include this, never FlatBuffers or a generated header.
#pragma once

#include <cstddef>
#include <cstdint>

// A namespace of our own lets an application link another FlatBuffers version beside this one.
#define flatbuffers edgefm_flatbuffers  // NOLINT(readability-identifier-naming)
// A live assert would pull stdio into firmware. The verifier reports through its result.
#define FLATBUFFERS_ASSERT(condition) static_cast<void>(sizeof(!(condition)))
#include "flatbuffers/base.h"
// As a 64-bit number, this limit links a 64-bit division into firmware.
#undef FLATBUFFERS_MAX_BUFFER_SIZE
#define FLATBUFFERS_MAX_BUFFER_SIZE 0x7FFFFFFFU
#include "optional_sections.h"
// optional_sections.h must precede the generated code, which uses its specializations.
#include "edgefm_generated.h"
#include "precision_traits.h"

static_assert(FLATBUFFERS_LITTLEENDIAN, "weights are read in place, and are little-endian");

namespace edgefm::format {

constexpr uint32_t kVersion = 2;
constexpr size_t kHeaderOffset = 8;
constexpr size_t kHeaderEnd = kHeaderOffset + sizeof(Header);
constexpr size_t kChecksumOffset = kHeaderOffset + 2 * sizeof(uint32_t);
constexpr size_t kChecksumEnd = kChecksumOffset + sizeof(uint32_t);

// An absent id or position.
constexpr uint32_t kNone = 0xFFFFFFFF;

// Limits. They keep every size product within 32 bits and every Int8 dot product within int32.
constexpr uint32_t kMaxFileSize = 0x7FFF0000;
constexpr uint32_t kMaxFields = 4096;
constexpr uint32_t kMaxRowWidth = 1U << 20U;
constexpr uint32_t kMaxLayers = 64;
constexpr uint32_t kMaxLayerWidth = 1U << 16U;
constexpr uint32_t kMaxNormPower = 4;

// Bytes of `weights` that a load may touch before and after a table.
constexpr uint32_t kTableLeadingPadding = 16;
constexpr uint32_t kTableTrailingPadding = 256;

// The widest vector of any instruction set, in floats. Layers and scratch vectors are padded to it.
constexpr uint32_t kBlock = 16;
// An FFM row keeps this many factors of one field together.
constexpr uint32_t kFfmGroup = 4;

constexpr uint32_t round_up(uint32_t count, uint32_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

constexpr uint32_t padded(uint32_t count) { return round_up(count, kBlock); }

constexpr uint32_t count_factor_bytes(Precision precision, uint32_t count) {
  return (count * get_traits(precision).bits + 7) / 8;
}

constexpr uint32_t scale_bytes(Precision precision, uint32_t width) {
  return width == 0 ? 0 : get_traits(precision).scale_bytes;
}

// What a row stores before its factors.
constexpr uint32_t count_row_header_bytes(Precision precision, uint32_t width) {
  return scale_bytes(precision, width) + get_traits(precision).linear_bytes;
}

constexpr uint32_t compute_row_stride(Precision precision, uint32_t width) {
  return count_row_header_bytes(precision, width) + count_factor_bytes(precision, width);
}

constexpr uint32_t kFixedPointHeaderBytes = 4;

constexpr uint32_t compute_fixed_point_stride(Precision precision, uint32_t width) {
  return kFixedPointHeaderBytes + round_up(count_factor_bytes(precision, width), 4);
}

// Where the float32 of a row's scale and linear weight start, counted from its first factor.
constexpr int32_t kScaleOffset = -7;
constexpr int32_t kLinearOffset = -4;

// The arrays of `Layer.units`, in order.
enum UnitArray : uint32_t { kUnitScale, kUnitBias, kUnitWeightSum, kUnitA, kUnitB, kUnitC };

constexpr uint32_t count_unit_arrays(Activation activation) {
  if (activation == Activation::Dice) return kUnitC + 1;
  const bool takes_a = activation == Activation::Leaky || activation == Activation::LayerDice;
  return takes_a ? kUnitA + 1 : kUnitA;
}

}  // namespace edgefm::format
