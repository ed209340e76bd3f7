// The properties of each Precision. Nothing else may depend on the enumerators' values or order.
// Include format.h instead of this.
#pragma once

#include <cstdint>

#include "edgefm_generated.h"

namespace edgefm::format {

struct PrecisionTraits {
  uint8_t bits;          // of a stored factor
  uint8_t scale_bytes;   // of a table row's scale
  uint8_t linear_bytes;  // of a table row's linear weight
  bool is_integer;
};

// In the order of the enumeration.
constexpr PrecisionTraits kPrecisionTraits[] = {
    {.bits = 32, .scale_bytes = 0, .linear_bytes = 4, .is_integer = false},  // F32
    {.bits = 16, .scale_bytes = 1, .linear_bytes = 3, .is_integer = false},  // F16
    {.bits = 8, .scale_bytes = 2, .linear_bytes = 3, .is_integer = true},    // Int8
    {.bits = 4, .scale_bytes = 2, .linear_bytes = 3, .is_integer = true},    // Int4
};
constexpr uint32_t kPrecisionCount = sizeof(kPrecisionTraits) / sizeof(PrecisionTraits);
static_assert(kPrecisionCount == static_cast<uint32_t>(Precision::MAX) + 1);

// An invalid value gives the traits of some valid one: validate a stored precision first.
__attribute__((always_inline)) constexpr const PrecisionTraits& get_traits(Precision precision) {
  return kPrecisionTraits[static_cast<uint32_t>(precision) % kPrecisionCount];
}

// Whether `precision` is valid and stores whole bytes, as layers and catalogues require.
constexpr bool is_byte_precision(Precision precision) {
  return precision <= Precision::MAX && get_traits(precision).bits >= 8;
}

}  // namespace edgefm::format
