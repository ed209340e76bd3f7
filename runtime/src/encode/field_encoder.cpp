#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "encode/field_encoder.h"
#include "encode/fingerprint64.h"
#include "encode/float64.h"
#include "encode/lookup.h"
#include "encode/value_keys.h"
#include "model/entries.h"

namespace edgefm::runtime {
namespace {

using format::ByteRange;
using format::EncoderKind;
using format::EncoderOption;

uint32_t compute_hash_id(const FieldEncoder& encoder, ByteRange text) {
  const uint32_t reserved = encoder.encoder->hash_masks_zero() ? 1 : 0;
  if (reserved != 0 && text.size == 1 && text.bytes[0] == '0') return 0;
  const uint32_t buckets = encoder.field->size() - reserved;
  return reserved + static_cast<uint32_t>(fingerprint64(text.bytes, text.size) % buckets);
}

edgefm_status look_up_text(const FieldEncoder& encoder, const edgefm_value& value, uint32_t& id) {
  uint8_t digits[kMaxIntegerLength];
  ByteRange text{};
  const edgefm_status status = convert_to_text(encoder, value, digits + kMaxIntegerLength, text);
  if (status != EDGEFM_OK) return status;
  if (is_part_enabled(EDGEFM_PART_HASHING) && encoder.kind() == EncoderKind::Hash) {
    // TensorFlow hashes empty text like any other, so it is missing only if the encoder says so.
    const bool missing = text.size == 0 && (encoder.encoder->hash_takes_integers() ||
                                            encoder.on_missing() != format::Rule::Refuse);
    id = missing ? format::kNone : compute_hash_id(encoder, text);
  } else {
    id = find_text_id(encoder.get_vocabulary(), text.bytes, text.size);
  }
  if (id < encoder.field->size()) return EDGEFM_OK;
  return text.size == 0 ? EDGEFM_ERROR_MISSING_VALUE : EDGEFM_ERROR_UNKNOWN_VALUE;
}

edgefm_status look_up_id(const FieldEncoder& encoder, EncoderKind kind, const edgefm_value& value,
                         uint32_t& id) {
  if (kind == EncoderKind::Strings || kind == EncoderKind::Hash) {
    return look_up_text(encoder, value, id);
  }
  int64_t key = 0;
  if (kind == EncoderKind::Buckets || kind == EncoderKind::Numbers) {
    double number = 0;
    if (const edgefm_status status = convert_to_number(value, number)) return status;
    if (kind == EncoderKind::Buckets) {
      id = find_bucket_id(encoder.data, *encoder.encoder, number);
      return EDGEFM_OK;
    }
    key = convert_to_number_key(encoder, number);
  } else if (const edgefm_status status = convert_to_integer(value, key)) {
    return status;
  }
  if (kind != EncoderKind::None) {
    id = find_integer_id(encoder.get_vocabulary(), key);
    return id < encoder.field->size() ? EDGEFM_OK : EDGEFM_ERROR_UNKNOWN_VALUE;
  }
  id = static_cast<uint32_t>(key);
  const bool is_known = static_cast<uint64_t>(key) < encoder.field->size() ||
                        (encoder.is_padding(key) && id != format::kNone);
  return is_known ? EDGEFM_OK : EDGEFM_ERROR_UNKNOWN_VALUE;
}

// To scikit-learn, NaN and empty text are categories apart from a missing value.
edgefm_status classify_missing_value(const FieldEncoder& encoder, const edgefm_value& value,
                                     uint32_t& id) {
  bool is_unknown = false;
  if (value.type == EDGEFM_VALUE_NUMBER) {
    const format::Encoders& section = *encoder.root->encoders();
    const auto field = static_cast<uint32_t>(encoder.encoder - section.fields()->Get(0));
    id = format::get_nan_id(section, field);
    if (id != format::kNone) return EDGEFM_OK;
    is_unknown = has_option(*encoder.encoder, EncoderOption::NanIsUnknown);
  } else if (value.type == EDGEFM_VALUE_TEXT) {
    is_unknown = has_option(*encoder.encoder, EncoderOption::EmptyTextIsUnknown);
  }
  return is_unknown ? EDGEFM_ERROR_UNKNOWN_VALUE : EDGEFM_ERROR_MISSING_VALUE;
}

}  // namespace

FieldEncoder get_field_encoder(const format::Model& root, uint32_t field) {
  const format::Field* const descriptor = root.fields()->Get(field);
  const format::Encoders* const section = root.encoders();
  if (!is_part_enabled(EDGEFM_PART_ENCODERS) || section == nullptr)
    return {&root, descriptor, nullptr, nullptr};
  return {&root, descriptor, section->fields()->Get(field), section->data()->data()};
}

edgefm_status find_encoder(const edgefm_model* model, uint32_t field, FieldEncoder& found) {
  if (const edgefm_status status = check_open(model)) return status;
  const ModelState& state = get_state(model);
  if (state.global_ids) return EDGEFM_ERROR_NOT_IN_MODEL;
  if (field >= state.field_count) return EDGEFM_ERROR_UNKNOWN_FIELD;
  found = get_field_encoder(state, field);
  return EDGEFM_OK;
}

edgefm_status convert_to_number(const edgefm_value& value, double& number) {
  switch (value.type) {
    case EDGEFM_VALUE_INTEGER:
      number = static_cast<double>(value.as.integer);
      return EDGEFM_OK;
    case EDGEFM_VALUE_NUMBER:
    case EDGEFM_VALUE_ENCODED:
      number = value.as.number;
      if (is_finite_number(number)) return EDGEFM_OK;
      return is_nan(number) ? EDGEFM_ERROR_MISSING_VALUE : EDGEFM_ERROR_NOT_FINITE;
    case EDGEFM_VALUE_TEXT:
      return value.length == 0 ? EDGEFM_ERROR_MISSING_VALUE : EDGEFM_ERROR_WRONG_TYPE;
    case EDGEFM_VALUE_MISSING:
      return EDGEFM_ERROR_MISSING_VALUE;
    default:
      return EDGEFM_ERROR_INVALID_ARGUMENT;
  }
}

edgefm_status encode_dense_value(const FieldEncoder& encoder, uint32_t column,
                                 const edgefm_value& value, float& encoded) {
  double number = 0;
  if (const edgefm_status status = convert_to_number(value, number)) return status;
  const bool needs_scaling =
      value.type != EDGEFM_VALUE_ENCODED && encoder.kind() == EncoderKind::Scale;
  encoded = needs_scaling ? scale_number(encoder.data, *encoder.encoder, column, number)
                          : static_cast<float>(number);
  return is_finite(encoded) ? EDGEFM_OK : EDGEFM_ERROR_NOT_FINITE;
}

edgefm_status encode_id(const FieldEncoder& encoder, const edgefm_value& value, uint32_t& id) {
  const EncoderKind kind = value.type == EDGEFM_VALUE_ENCODED ? EncoderKind::None : encoder.kind();
  const edgefm_status status = look_up_id(encoder, kind, value, id);
  if (status != EDGEFM_ERROR_MISSING_VALUE || kind == EncoderKind::None) return status;
  return classify_missing_value(encoder, value, id);
}

}  // namespace edgefm::runtime
