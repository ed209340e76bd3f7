#include "serialize/fingerprints.h"

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <utility>

#include "checksum.h"
#include "serialize/vocabulary.h"

namespace edgefm::serialize {
namespace {

// Chained xxHash32. Deployed devices store its results, so the hashed bytes must never change.
class Fingerprint {
 public:
  Fingerprint& add_text(std::string_view text) {
    add(static_cast<uint32_t>(text.size()));
    return add_bytes(text.data(), text.size());
  }

  template <typename Number>
  Fingerprint& add(Number number) {
    static_assert(std::is_arithmetic_v<Number> || std::is_enum_v<Number>);
    return add_bytes(&number, sizeof(number));
  }

  uint32_t value() const { return hash_; }

 private:
  Fingerprint& add_bytes(const void* bytes, size_t size) {
    hash_ = format::xxhash32(static_cast<const uint8_t*>(bytes), size, hash_);
    return *this;
  }

  uint32_t hash_ = 0;
};

std::string_view get_input_type(const model::Field& field) {
  if (field.kind == format::FieldKind::Dense) return "number";
  switch (field.encoder.kind) {
    case format::EncoderKind::None:
      return "id";
    case format::EncoderKind::Strings:
      return "text";
    case format::EncoderKind::Hash:
      return field.encoder.hash_takes_integers ? "integer" : "text";
    case format::EncoderKind::Integers:
      return "integer";
    default:
      return "number";
  }
}

bool lacks_vocabulary_text(const model::FloatModel& model) {
  return std::ranges::any_of(model.fields, [](const model::Field& field) {
    return !field.encoder.fingerprint_vocabulary.empty();
  });
}

}  // namespace

uint32_t compute_fields_fingerprint(const model::FloatModel& model) {
  Fingerprint hasher;
  hasher.add(model.id_space);
  if (model.id_space == format::IdSpace::Global) return hasher.add(model.ffm_fields).value();
  for (const model::Field& field : model.fields) {
    hasher.add_text(field.name).add(field.kind).add_text(get_input_type(field));
    hasher.add(field.kind == format::FieldKind::Dense ? field.size : 0U);
  }
  return hasher.value();
}

uint32_t compute_numbering_fingerprint(const model::FloatModel& model) {
  Fingerprint hasher;
  for (const model::Field& field : model.fields) {
    hasher.add(field.size).add(field.unknown_id.value_or(format::kNone));
    hasher.add(field.padding_id.value_or(format::kNone))
        .add_text(model::serialize_canonical(field.encoder));
  }
  return hasher.value() ^ model.deployment.dropped_encoders_fingerprint ^
         (lacks_vocabulary_text(model) ? model.deployment.dropped_text_fingerprint : 0);
}

void set_numbering_fingerprint(model::FloatModel& model, uint32_t fingerprint) {
  if (!lacks_vocabulary_text(model)) return;
  model.deployment.dropped_text_fingerprint ^= fingerprint ^ compute_numbering_fingerprint(model);
}

void drop_vocabulary_text(model::FloatModel& model, const std::vector<uint32_t>& fields) {
  if (fields.empty()) return;
  const uint32_t fingerprint = compute_numbering_fingerprint(model);
  for (const uint32_t field : fields) {
    model::Encoder& encoder = model.fields[field].encoder;
    model::check_encoder(model.fields[field]);
    encoder.fingerprint_vocabulary = pack_fingerprint_vocabulary(std::exchange(encoder.strings, {}),
                                                                 encoder.deployed_vocabulary);
  }
  set_numbering_fingerprint(model, fingerprint);
}

bool appends_ids(const model::FloatModel& model, const std::vector<uint32_t>& sizes,
                 uint32_t fingerprint) {
  if (sizes.size() != model.fields.size()) return false;
  model::FloatModel truncated;
  truncated.fields = model.fields;
  for (size_t index = 0; index < sizes.size(); ++index) {
    model::Field& field = truncated.fields[index];
    model::Encoder& encoder = field.encoder;
    // A hashed value's id depends on the field's size.
    if (sizes[index] > field.size ||
        (sizes[index] != field.size && encoder.kind == format::EncoderKind::Hash)) {
      return false;
    }
    field.size = sizes[index];
    const auto is_appended = [&](const auto& pair) { return pair.second >= field.size; };
    std::erase_if(encoder.strings, is_appended);
    std::erase_if(encoder.integers, is_appended);
    std::erase_if(encoder.numbers, is_appended);
  }
  return compute_numbering_fingerprint(truncated) == fingerprint;
}

void drop_encoders(model::FloatModel& model) {
  const uint32_t fingerprint = compute_numbering_fingerprint(model);
  model::strip_encoders(model);
  model.deployment.dropped_encoders_fingerprint ^=
      fingerprint ^ compute_numbering_fingerprint(model);
}

}  // namespace edgefm::serialize
