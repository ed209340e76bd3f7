#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "base/strict_float.h"
#include "encode/float64.h"
#include "encode/lookup.h"

namespace edgefm::runtime {
namespace {

using format::EncoderOption;

// sign(x) * log(1 + |x|), within 2e-7 absolutely or relatively. libm's version would link errno.
[[gnu::noinline]] double compute_signed_log(double number) {
  constexpr uint64_t kSqrtHalfBits = 0x3FE6A09E667F3BCD;
  constexpr uint32_t kFractionBits = 52;
  // 1 + |x| = mantissa * 2^exponent, with the mantissa in [sqrt(1/2), sqrt(2)).
  const auto bits = format::bit_cast<uint64_t>(1 + __builtin_fabs(number));
  const uint64_t exponent = (bits - kSqrtHalfBits) >> kFractionBits;
  const auto mantissa =
      static_cast<float>(format::bit_cast<double>(bits - (exponent << kFractionBits)));
  // log(m) = 2 * atanh((m - 1) / (m + 1)), as a power series.
  const float ratio = (mantissa - 1) / (mantissa + 1);
  const float square = ratio * ratio;
  const float series =
      ratio * (2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7))));
  const float log = static_cast<float>(static_cast<uint32_t>(exponent)) * 0.69314718F + series;
  return is_negative(number) ? -log : log;
}

// The remainder in [0, period); 0 where the quotient is too large to leave a meaningful one.
[[gnu::noinline]] double reduce_modulo(double number, double period) {
  const double quotient = number / period;
  if (!is_magnitude_below(quotient, kMaxExactInteger)) return 0;
  const double remainder = number - static_cast<double>(truncate_to_integer(quotient)) * period;
  return is_negative(remainder) ? remainder + period : remainder;
}

}  // namespace

uint32_t find_text_id(format::VocabularyView vocabulary, const uint8_t* text, uint32_t size) {
  return vocabulary.find_text_id({text, size});
}

uint32_t find_integer_id(format::VocabularyView vocabulary, int64_t integer) {
  return vocabulary.find_integer_id(integer);
}

uint32_t find_bucket_id(const uint8_t* data, const format::Encoder& encoder, double number) {
  const EncoderNumbers numbers(data, encoder);
  if (has_option(encoder, EncoderOption::Periodic)) {
    number = reduce_modulo(number, numbers[encoder.edge_count()]);
  }
  const Comparand comparand(number);
  uint32_t low = 0;
  for (uint32_t high = encoder.edge_count(); low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (comparand.is_at_least(numbers[middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return encoder.first_id() + low;
}

float scale_number(const uint8_t* data, const format::Encoder& encoder, uint32_t column,
                   double number) {
  if (has_option(encoder, EncoderOption::LogTransform)) number = compute_signed_log(number);
  const EncoderNumbers numbers(data, encoder);
  const double scale = numbers[compute_dense_index(column, format::kDenseScale)];
  const double offset = numbers[compute_dense_index(column, format::kDenseOffset)];
  const double scaled = number * scale + offset;
  const double low = numbers[format::kDenseLow];
  const double high = numbers[format::kDenseHigh];
  const Comparand comparand(scaled);
  return static_cast<float>(
      comparand.is_at_least(high) ? high : (comparand.is_at_least(low) ? scaled : low));
}

}  // namespace edgefm::runtime
