// Constructors of edgefm_value, and vocabulary lookups outside a row.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "edgefm/encode.h"
#include "encode/field_encoder.h"

namespace format = edgefm::format;
using edgefm::runtime::FieldEncoder;
using format::EncoderKind;

static_assert(static_cast<int>(EncoderKind::MAX) == EDGEFM_ENCODER_NUMBERS);

edgefm_value edgefm_missing(void) { return {EDGEFM_VALUE_MISSING, 0, {nullptr}}; }

edgefm_value edgefm_text(const char* text) {
  if (text == nullptr) return edgefm_missing();
  return {EDGEFM_VALUE_TEXT, static_cast<uint32_t>(__builtin_strlen(text)), {text}};
}

edgefm_value edgefm_integer(int64_t integer) {
  edgefm_value value{EDGEFM_VALUE_INTEGER, 0, {nullptr}};
  value.as.integer = integer;
  return value;
}

edgefm_value edgefm_number(double number) {
  edgefm_value value{EDGEFM_VALUE_NUMBER, 0, {nullptr}};
  value.as.number = number;
  return value;
}

edgefm_status edgefm_find_id(const edgefm_model* model, uint32_t field, const edgefm_value* value,
                             uint32_t* id) {
  FieldEncoder encoder{};
  edgefm_status status = find_encoder(model, field, encoder);
  if (status != EDGEFM_OK) return status;
  if (value == nullptr || id == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (encoder.is_dense()) return EDGEFM_ERROR_NOT_IN_MODEL;
  uint32_t found = 0;
  status = encode_id(encoder, *value, found);
  if (status == EDGEFM_OK) *id = found;
  return status;
}

edgefm_status edgefm_find_value(const edgefm_model* model, uint32_t field, uint32_t id,
                                edgefm_value* value) {
  FieldEncoder encoder{};
  const edgefm_status status = find_encoder(model, field, encoder);
  if (status != EDGEFM_OK) return status;
  if (value == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const bool takes_ids = encoder.kind() == EncoderKind::None;
  const bool has_keys =
      !takes_ids && format::has_vocabulary(*encoder.encoder) && encoder.get_vocabulary().has_keys();
  if (encoder.is_dense() || (!takes_ids && !has_keys)) return EDGEFM_ERROR_NOT_IN_MODEL;
  if (id >= encoder.field->size()) return EDGEFM_ERROR_UNKNOWN_ID;
  if (takes_ids) {
    *value = edgefm_integer(id);
    return EDGEFM_OK;
  }
  const format::VocabularyView vocabulary = encoder.get_vocabulary();
  for (uint32_t slot = 0; slot < vocabulary.header->count(); ++slot) {
    if (vocabulary.get_id(slot) != id) continue;
    if (encoder.kind() == EncoderKind::Integers) {
      *value = edgefm_integer(vocabulary.get_integer(slot));
    } else if (encoder.kind() == EncoderKind::Numbers) {
      *value = edgefm_number(format::bit_cast<double>(vocabulary.get_integer(slot)));
    } else {
      const format::ByteRange text = vocabulary.get_text(slot);
      *value = {EDGEFM_VALUE_TEXT, text.size, {reinterpret_cast<const char*>(text.bytes)}};
    }
    return EDGEFM_OK;
  }
  return EDGEFM_ERROR_UNKNOWN_ID;
}

edgefm_status edgefm_get_encoder(const edgefm_model* model, uint32_t field,
                                 edgefm_encoder_info* info) {
  FieldEncoder encoder{};
  const edgefm_status status = find_encoder(model, field, encoder);
  if (status != EDGEFM_OK) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const EncoderKind kind = encoder.kind();
  *info = {static_cast<uint32_t>(kind), EDGEFM_VALUE_INTEGER, encoder.max_length(), "", "", 0};
  if (encoder.is_dense() || kind == EncoderKind::Buckets || kind == EncoderKind::Numbers) {
    info->value_type = EDGEFM_VALUE_NUMBER;
  } else if (kind == EncoderKind::Strings ||
             (kind == EncoderKind::Hash && !encoder.encoder->hash_takes_integers())) {
    info->value_type = EDGEFM_VALUE_TEXT;
  }
  if (encoder.has_encoder()) {
    const auto* const names = reinterpret_cast<const char*>(encoder.data);
    info->weight_column = names + encoder.encoder->weight_column();
    info->length_column = names + encoder.encoder->length_column();
    info->takes_datetime = has_option(*encoder.encoder, format::EncoderOption::Datetime) ? 1 : 0;
  }
  return EDGEFM_OK;
}
