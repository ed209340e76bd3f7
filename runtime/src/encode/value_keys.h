// Converts a raw value to the key of a vocabulary. The functions are static, so that a program that
// includes them once has them inlined.
#pragma once

#include "encode/field_encoder.h"
#include "encode/float64.h"

namespace edgefm::runtime {

constexpr uint32_t kMaxIntegerLength = 20;  // -9223372036854775808

static edgefm_status convert_to_integer(const edgefm_value& value, int64_t& integer) {
  if (value.type == EDGEFM_VALUE_INTEGER) {
    integer = value.as.integer;
    return EDGEFM_OK;
  }
  double number = 0;
  if (const edgefm_status status = convert_to_number(value, number); status != EDGEFM_OK)
    return status;
  // From 2^53 on, a number may be the rounding of another integer.
  if (!is_magnitude_below(number, kMaxExactInteger)) return EDGEFM_ERROR_WRONG_TYPE;
  integer = truncate_to_integer(number);
  // The signs agree, except for -0.
  const bool is_integral =
      get_magnitude_bits(static_cast<double>(integer)) == get_magnitude_bits(number);
  return is_integral ? EDGEFM_OK : EDGEFM_ERROR_WRONG_TYPE;
}

// An integer's digits are written backwards from `end`.
static edgefm_status convert_to_text(const FieldEncoder& encoder, const edgefm_value& value,
                                     uint8_t* end, format::ByteRange& text) {
  if (value.type == EDGEFM_VALUE_TEXT) {
    text = {reinterpret_cast<const uint8_t*>(value.as.text), value.length};
    return text.bytes != nullptr || text.size == 0 ? EDGEFM_OK : EDGEFM_ERROR_NULL_ARGUMENT;
  }
  int64_t integer = 0;
  if (const edgefm_status status = convert_to_integer(value, integer); status != EDGEFM_OK)
    return status;
  if (has_option(*encoder.encoder, format::EncoderOption::WrapToInt32)) {
    integer = static_cast<int32_t>(integer);
  }
  auto rest = static_cast<uint64_t>(integer);
  if (integer < 0) rest = 0 - rest;
  uint8_t* first = end;
  do {
    // rest / 10, by its reciprocal, so that 32-bit cores link no 64-bit division.
    const uint64_t quotient = format::multiply_wide(rest, 0xCCCCCCCCCCCCCCCD).high >> 3U;
    *--first = static_cast<uint8_t>('0' + rest - quotient * 10);
    rest = quotient;
  } while (rest != 0);
  if (integer < 0) *--first = '-';
  text = {first, static_cast<uint32_t>(end - first)};
  return EDGEFM_OK;
}

static int64_t convert_to_number_key(const FieldEncoder& encoder, double number) {
  if (has_option(*encoder.encoder, format::EncoderOption::RoundToFloat32)) {
    number = static_cast<double>(static_cast<float>(number));
  }
  return format::compute_number_key(number);
}

}  // namespace edgefm::runtime
