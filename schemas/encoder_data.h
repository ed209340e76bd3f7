// Reading the data of the Encoders section, for the runtime and for unpacking.
#pragma once

#include <cstdint>

#include "bits.h"
#include "format.h"
#include "vocabulary_view.h"

namespace edgefm::format {

constexpr uint32_t kMaxListLength = 1U << 16U;
// Of `Encoder.data`.
constexpr uint32_t kEncoderDataAlignment = 4;

// A dense encoder's numbers: bounds, then three for each column.
enum DenseBound : uint32_t { kDenseLow, kDenseHigh, kDenseBounds };
enum DenseNumber : uint32_t { kDenseScale, kDenseOffset, kDenseDefault, kDenseNumbers };

constexpr uint32_t compute_dense_index(uint32_t column, DenseNumber number) {
  return kDenseBounds + column * kDenseNumbers + number;
}

inline bool has_vocabulary(const Encoder& encoder) {
  return encoder.kind() == EncoderKind::Strings || encoder.kind() == EncoderKind::Integers ||
         encoder.kind() == EncoderKind::Numbers;
}

// The key of a value in a vocabulary of kind Numbers.
inline int64_t compute_number_key(double number) {
  return bit_cast<uint64_t>(number) << 1U == 0 ? 0 : bit_cast<int64_t>(number);
}

// kNone if NaN follows the field's rule for missing values.
inline uint32_t get_nan_id(const Encoders& section, uint32_t field) {
  return section.nan_ids() != nullptr ? section.nan_ids()->Get(field) : kNone;
}

// Replaces the values of the entries in `rule.field()` with their weights, which are bit-identical
// on every target.
inline void assign_history_weights(const HistoryRule& rule, const uint16_t* fields, size_t count,
                                   float* values) {
  float excess = 1 - rule.min_weight();
  float squares = 0;
  for (size_t i = count; i-- > 0;) {
    if (fields[i] != rule.field()) continue;
    values[i] = rule.min_weight() + excess;
    squares += values[i] * values[i];
    // Stops above the denormal range, which targets round differently.
    excess = excess > 1e-12F ? excess * rule.decay() : 0;
  }
  // Newton's method for 1 / sqrt(squares), which links no libm on a core without an FPU.
  auto scale = bit_cast<float>(0x5F376400U - (bit_cast<uint32_t>(squares) >> 1U));
  for (int step = 0; step < 3; ++step) scale *= 1.5F - 0.5F * squares * scale * scale;
  for (size_t i = 0; i < count; ++i) {
    if (fields[i] == rule.field()) values[i] *= scale;
  }
}

// Empty if the field has no separator of its own.
inline const char* get_list_separator(const Encoders& section, uint32_t field) {
  if (section.list_separators() == nullptr) return "";
  return reinterpret_cast<const char*>(section.data()->data()) +
         section.list_separators()->Get(field);
}

inline bool has_option(const Encoder& encoder, EncoderOption option) {
  return (encoder.options() & option) != EncoderOption::NONE;
}

// For the encoder of a dense field.
inline bool has_dense_numbers(const Encoder& encoder) {
  return encoder.kind() == EncoderKind::Scale || encoder.on_missing() == Rule::Substitute;
}

inline double load_encoder_number(const uint8_t* data, const Encoder& encoder, uint32_t index) {
  return load<double>(data + encoder.data() + size_t{index} * sizeof(double));
}

// The number of float64 numbers at `encoder.data()`.
inline uint64_t count_encoder_numbers(const Encoder& encoder, const Field& field) {
  if (encoder.kind() == EncoderKind::Buckets) {
    return uint64_t{encoder.edge_count()} + (has_option(encoder, EncoderOption::Periodic) ? 1 : 0);
  }
  if (field.kind() != FieldKind::Dense || !has_dense_numbers(encoder)) return 0;
  return kDenseBounds + uint64_t{field.size()} * kDenseNumbers;
}

EDGEFM_INLINE VocabularyView make_vocabulary_view(const uint8_t* data, const Encoder& encoder) {
  return {reinterpret_cast<const VocabularyHeader*>(data + encoder.data())};
}

}  // namespace edgefm::format
