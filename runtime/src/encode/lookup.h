// Applies an encoder to a value that already has its type. `data` is that of the Encoders section.
#pragma once

#include <cstdint>

#include "encoder_data.h"

namespace edgefm::runtime {

// The out-of-line copies of VocabularyView's lookups. An id must be checked against the field's
// size.
uint32_t find_text_id(format::VocabularyView vocabulary, const uint8_t* text, uint32_t size);
uint32_t find_integer_id(format::VocabularyView vocabulary, int64_t integer);

// `number` is finite.
uint32_t find_bucket_id(const uint8_t* data, const format::Encoder& encoder, double number);
float scale_number(const uint8_t* data, const format::Encoder& encoder, uint32_t column,
                   double number);

// The float64 numbers of an encoder that edgefm_open has validated.
class EncoderNumbers {
 public:
  EDGEFM_INLINE EncoderNumbers(const uint8_t* data, const format::Encoder& encoder)
      : bytes_(data + encoder.data()) {}

  EDGEFM_INLINE double operator[](size_t index) const {
    return format::load_aligned<double, format::kEncoderDataAlignment>(bytes_ +
                                                                       index * sizeof(double));
  }

 private:
  const uint8_t* bytes_;
};

}  // namespace edgefm::runtime
