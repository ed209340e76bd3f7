// One field's encoder, and the conversion of one value.
#pragma once

#include <cstdint>

#include "base/build_config.h"
#include "edgefm/encode.h"
#include "encoder_data.h"
#include "model/model_state.h"

namespace edgefm::runtime {

struct FieldEncoder {
  const format::Model* root;
  const format::Field* field;
  const format::Encoder* encoder;  // null in a model without encoders
  const uint8_t* data;             // of the Encoders section

  EDGEFM_INLINE bool has_encoder() const {
    return is_part_enabled(EDGEFM_PART_ENCODERS) && encoder != nullptr;
  }
  EDGEFM_INLINE bool is_dense() const { return field->kind() == format::FieldKind::Dense; }
  EDGEFM_INLINE format::EncoderKind kind() const {
    return has_encoder() ? encoder->kind() : format::EncoderKind::None;
  }
  EDGEFM_INLINE format::Rule on_missing() const {
    return has_encoder() ? encoder->on_missing() : format::Rule::Refuse;
  }
  EDGEFM_INLINE uint32_t max_length() const { return has_encoder() ? encoder->max_length() : 0; }
  EDGEFM_INLINE bool is_padding(int64_t id) const {
    return id == field->padding_id() && field->kind() == format::FieldKind::List;
  }
  EDGEFM_INLINE format::VocabularyView get_vocabulary() const {
    return format::make_vocabulary_view(data, *encoder);
  }
};

// Of a model that has encoders.
EDGEFM_INLINE const format::Encoder* get_encoders(const ModelState& state) {
  return reinterpret_cast<const format::Encoder*>(state.bytes + state.encoders);
}

// `field` is less than the field count of a model with per-field ids.
EDGEFM_INLINE FieldEncoder get_field_encoder(const ModelState& state, uint32_t field) {
  return {state.root, state.fields + field,
          state.encoders != 0 ? get_encoders(state) + field : nullptr,
          state.bytes + state.encoder_data};
}

// The same for the root of an open model, which takes longer.
FieldEncoder get_field_encoder(const format::Model& root, uint32_t field);

// Checks `model` and `field` first.
edgefm_status find_encoder(const edgefm_model* model, uint32_t field, FieldEncoder& found);

// These do not apply the field's rules: they return EDGEFM_ERROR_MISSING_VALUE and
// EDGEFM_ERROR_UNKNOWN_VALUE. A resulting id is less than the field's size, or is its padding id.
edgefm_status encode_id(const FieldEncoder& encoder, const edgefm_value& value, uint32_t& id);
edgefm_status encode_dense_value(const FieldEncoder& encoder, uint32_t column,
                                 const edgefm_value& value, float& encoded);
edgefm_status convert_to_number(const edgefm_value& value, double& number);

}  // namespace edgefm::runtime
