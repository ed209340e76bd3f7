// The entry points of encoding. Each first tries a fast path, for a single value that gives one
// entry under no rule, and otherwise repeats the call on the general path.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "edgefm/encode.h"
#include "encode/field_encoder.h"
#include "encode/float64.h"
#include "encode/general_path.h"
#include "encode/lookup.h"
#include "model/entries.h"

namespace edgefm::runtime {
namespace {

using format::EncoderKind;

#ifdef EDGEFM_MICROCONTROLLER
constexpr bool kIsMicrocontroller = true;
#else
constexpr bool kIsMicrocontroller = false;
#endif

// Null unless the arguments are valid, the fields arrive in ascending order, none was skipped, and
// the field has no maximum length.
EDGEFM_INLINE const format::Encoder* prepare_fast_append(const edgefm_model* model, uint32_t field,
                                                         edgefm_entries* entries) {
  if (!is_part_enabled(EDGEFM_PART_ENCODERS)) return nullptr;
  if (EDGEFM_UNLIKELY(entries == nullptr) || EDGEFM_UNLIKELY(model == nullptr)) return nullptr;
  const ModelState& state = get_state(model);
  // A model that is not open has no encoders.
  if (EDGEFM_UNLIKELY(state.encoders == 0) || EDGEFM_UNLIKELY(field >= state.field_count)) {
    return nullptr;
  }
  const format::Encoder& encoder = get_encoders(state)[field];
  bind_entries(state, *entries);
  if (EDGEFM_UNLIKELY(field < entries->private_state.field_end) ||
      EDGEFM_UNLIKELY(encoder.max_length() != 0)) {
    return nullptr;
  }
  return &encoder;
}

// Appends nothing unless `id` is in range and is not padding, and the arrays have a free element.
EDGEFM_INLINE bool try_append(const ModelState& state, uint32_t field, uint32_t id, float value,
                              edgefm_entries& entries) {
  const format::Field& descriptor = state.fields[field];
  const uint32_t index = entries.count;
  if (EDGEFM_UNLIKELY(id >= descriptor.size()) || EDGEFM_UNLIKELY(id == descriptor.padding_id()) ||
      EDGEFM_UNLIKELY(index >= entries.capacity) || EDGEFM_UNLIKELY(!has_arrays(entries))) {
    return false;
  }
  entries.count = index + 1;
  entries.private_state.field_end = static_cast<uint16_t>(field + 1);
  entries.ids[index] = id;
  entries.values[index] = value;
  entries.fields[index] = static_cast<uint16_t>(field);
  return true;
}

EDGEFM_INLINE const uint8_t* get_encoder_data(const ModelState& state) {
  return state.bytes + state.encoder_data;
}

// For Cortex-M, where one pass over a short text takes half the instructions of strlen and of
// load_text_block, which has no unaligned loads there.
EDGEFM_INLINE uint32_t scan_and_find_id(format::VocabularyView vocabulary, const uint8_t* text) {
  if (!EDGEFM_UNLIKELY(vocabulary.has_keys())) {
    uint32_t words[4] = {};
    uint32_t size = 0;
    EDGEFM_UNROLL
    for (; size < format::kHashBlockSize; ++size) {
      if (text[size] == 0) break;
      words[size / 4] |= uint32_t{text[size]} << size % 4 * 8;
    }
    if (size < format::kHashBlockSize) {
      const format::Uint128 block{format::join_words(words[0], words[1]),
                                  format::join_words(words[2], words[3])};
      return vocabulary.find_id_by_fingerprint(
          format::hash_block(block, size, vocabulary.header->seed()));
    }
  }
  return find_text_id(vocabulary, text, __builtin_strlen(reinterpret_cast<const char*>(text)));
}

// find_text_id, with the lookup of a short text's fingerprint inlined.
EDGEFM_INLINE uint32_t find_text_id_fast(format::VocabularyView vocabulary, const uint8_t* text,
                                         uint32_t size) {
  if (EDGEFM_UNLIKELY(vocabulary.has_keys()) || EDGEFM_UNLIKELY(size > format::kHashBlockSize)) {
    return find_text_id(vocabulary, text, size);
  }
  return vocabulary.find_id_by_fingerprint(
      format::hash_block(format::load_text_block(text, size), size, vocabulary.header->seed()));
}

EDGEFM_INLINE bool try_encode_text(const edgefm_model* model, uint32_t field, const char* text,
                                   edgefm_entries* entries) {
  if (EDGEFM_UNLIKELY(text == nullptr)) return false;
  // First, so that only the arguments are live across the call.
  const auto size = static_cast<uint32_t>(kIsMicrocontroller ? 0 : __builtin_strlen(text));
  const format::Encoder* const encoder = prepare_fast_append(model, field, entries);
  if (encoder == nullptr || EDGEFM_UNLIKELY(encoder->kind() != EncoderKind::Strings)) return false;
  const ModelState& state = get_state(model);
  const format::VocabularyView vocabulary = make_vocabulary_view(get_encoder_data(state), *encoder);
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text);
  const uint32_t id = kIsMicrocontroller ? scan_and_find_id(vocabulary, bytes)
                                         : find_text_id_fast(vocabulary, bytes, size);
  return try_append(state, field, id, 1.0F, *entries);
}

EDGEFM_INLINE bool try_encode_integer(const edgefm_model* model, uint32_t field, int64_t integer,
                                      edgefm_entries* entries) {
  const format::Encoder* const encoder = prepare_fast_append(model, field, entries);
  if (encoder == nullptr || encoder->kind() != EncoderKind::Integers) return false;
  const ModelState& state = get_state(model);
  const uint32_t id =
      find_integer_id(make_vocabulary_view(get_encoder_data(state), *encoder), integer);
  return try_append(state, field, id, 1.0F, *entries);
}

EDGEFM_INLINE bool try_encode_number(const edgefm_model* model, uint32_t field, double number,
                                     edgefm_entries* entries) {
  if (!is_finite_number(number)) return false;
  const format::Encoder* const encoder = prepare_fast_append(model, field, entries);
  if (encoder == nullptr) return false;
  const ModelState& state = get_state(model);
  uint32_t id = 0;
  float value = 1;
  if (encoder->kind() == EncoderKind::Buckets) {
    id = find_bucket_id(get_encoder_data(state), *encoder, number);
  } else if (encoder->kind() == EncoderKind::Scale && state.fields[field].size() == 1) {
    value = scale_number(get_encoder_data(state), *encoder, 0, number);
    if (!is_finite(value)) return false;
  } else {
    return false;
  }
  return try_append(state, field, id, value, *entries);
}

// For a value of any type, in a field of any kind. Cortex-M omits this fast path, to save flash.
[[gnu::noinline]] edgefm_status encode_value(const edgefm_model* model, uint32_t field,
                                             const edgefm_value& value, edgefm_entries* entries) {
  if (!kIsMicrocontroller && prepare_fast_append(model, field, entries) != nullptr) {
    const FieldEncoder encoder = get_field_encoder(get_state(model), field);
    uint32_t id = 0;
    float encoded = 1;
    const bool is_one_entry = encoder.is_dense()
                                  ? encoder.field->size() == 1 &&
                                        encode_dense_value(encoder, 0, value, encoded) == EDGEFM_OK
                                  : encode_id(encoder, value, id) == EDGEFM_OK;
    if (is_one_entry && try_append(get_state(model), field, id, encoded, *entries))
      return EDGEFM_OK;
  }
  return encode_with_rules(model, field, &value, nullptr, 1, entries);
}

// Out of line, so that edgefm_encode_text needs no edgefm_value on its stack.
[[gnu::noinline]] edgefm_status encode_text_fallback(const edgefm_model* model, uint32_t field,
                                                     const char* text, edgefm_entries* entries) {
  return encode_value(model, field, edgefm_text(text), entries);
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_status edgefm_encode(const edgefm_model* model, uint32_t field, const edgefm_value* values,
                            const float* weights, size_t count, edgefm_entries* entries) {
  if (count == 1 && values != nullptr && weights == nullptr) {
    return encode_value(model, field, *values, entries);
  }
  return encode_with_rules(model, field, values, weights, count, entries);
}

edgefm_status edgefm_encode_text(const edgefm_model* model, uint32_t field, const char* text,
                                 edgefm_entries* entries) {
  if (EDGEFM_UNLIKELY(!try_encode_text(model, field, text, entries))) {
    return encode_text_fallback(model, field, text, entries);
  }
  return EDGEFM_OK;
}

edgefm_status edgefm_encode_integer(const edgefm_model* model, uint32_t field, int64_t integer,
                                    edgefm_entries* entries) {
  if (try_encode_integer(model, field, integer, entries)) return EDGEFM_OK;
  return encode_value(model, field, edgefm_integer(integer), entries);
}

edgefm_status edgefm_encode_number(const edgefm_model* model, uint32_t field, double number,
                                   edgefm_entries* entries) {
  if (try_encode_number(model, field, number, entries)) return EDGEFM_OK;
  return encode_value(model, field, edgefm_number(number), entries);
}
