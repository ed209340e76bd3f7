// Only the vocabularies differ from the current version. The frozen schema, in
// tests/fixtures/golden-v1/schema/encoders.fbs, documents their layout.
#include "serialize/version_1_encoders.h"

#include <cstring>
#include <string_view>

#include "encoder_data.h"
#include "serialize/require_valid.h"
#include "serialize/sections.h"

namespace edgefm::serialize {
namespace {

// Unsigned numbers of `width` bytes each.
struct Version1Array {
  uint32_t offset;
  uint32_t width;
};

struct Version1Vocabulary {
  uint32_t count;
  uint32_t bucket_count;  // 0 where the integer base + i has slot i
  Version1Array bucket_starts;
  Version1Array key_starts;
  Version1Array ids;
  uint32_t first_id;
  uint32_t id_count;
  uint32_t keys;
  uint32_t key_size;  // 0 where the keys differ in size
  uint32_t base_low;
  uint32_t base_high;
};

// Checks the bounds of every access.
class Version1Reader {
 public:
  Version1Reader(const format::Encoders& section, flatbuffers::Verifier& verifier)
      : data_(reinterpret_cast<const char*>(section.data()->data()), section.data()->size()) {
    require_well_formed(!data_.empty() && data_.back() == '\0');
    // The generated code has no accessor for a deprecated field.
    constexpr auto kVocabularies = static_cast<flatbuffers::voffset_t>(
        format::Encoders::VT_FIELDS + sizeof(flatbuffers::voffset_t));
    const auto& table = reinterpret_cast<const flatbuffers::Table&>(section);
    require_well_formed(table.VerifyOffsetRequired(verifier, kVocabularies));
    vocabularies_ = table.GetPointer<const uint8_t*>(kVocabularies);
    require_well_formed(verifier.VerifyVectorOrString(vocabularies_, sizeof(Version1Vocabulary)));
  }

  // Checks what unpack_encoder_settings reads.
  void check_settings(const format::Encoder& encoder, const format::Field& field) const {
    require_well_formed(encoder.kind() <= format::EncoderKind::Scale &&
                        encoder.options() == format::EncoderOption::NONE &&
                        encoder.on_unknown() <= format::Rule::MAX &&
                        encoder.on_missing() <= format::Rule::MAX);
    for (const uint32_t name : {encoder.weight_column(), encoder.length_column()})
      get_bytes(name, 1);
    if (const uint64_t count = format::count_encoder_numbers(encoder, field); count != 0) {
      get_bytes(encoder.data(), count * sizeof(double));
    }
  }

  void read_vocabulary(uint32_t index, uint64_t max_count, model::Encoder& encoder) const {
    require_well_formed(index < format::load<uint32_t>(vocabularies_));
    const auto stored = format::load<Version1Vocabulary>(vocabularies_ + sizeof(uint32_t) +
                                                         index * sizeof(Version1Vocabulary));
    const bool holds_strings = encoder.kind == format::EncoderKind::Strings;
    require_well_formed(stored.count <= max_count && (!holds_strings || stored.bucket_count != 0));
    uint64_t key_end = 0;
    for (uint32_t slot = 0; slot < stored.count; ++slot) {
      const std::string_view key = stored.bucket_count != 0 ? read_key(stored, slot, key_end) : "";
      const uint32_t rank = stored.ids.width == 0 ? slot : read_element(stored.ids, slot);
      if (rank >= stored.id_count) continue;
      const uint32_t id = stored.first_id + rank;
      if (holds_strings) {
        encoder.strings.emplace_back(key, id);
        continue;
      }
      const uint64_t distance =
          stored.bucket_count != 0 ? read_number(key, sizeof(uint64_t)) : slot;
      encoder.integers.emplace_back(
          format::join_words(stored.base_low, stored.base_high) + distance, id);
    }
  }

 private:
  std::string_view get_bytes(uint64_t offset, uint64_t size) const {
    require_well_formed(offset <= data_.size() && size <= data_.size() - offset);
    return data_.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
  }

  static uint64_t read_number(std::string_view bytes, size_t max_size) {
    require_well_formed(!bytes.empty() && bytes.size() <= max_size);
    uint64_t number = 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  uint32_t read_element(const Version1Array& array, uint32_t index) const {
    return static_cast<uint32_t>(read_number(
        get_bytes(array.offset + uint64_t{index} * array.width, array.width), sizeof(uint32_t)));
  }

  // Keys lie end to end, so each starts at the previous one's `end`, which this updates.
  std::string_view read_key(const Version1Vocabulary& stored, uint32_t slot, uint64_t& end) const {
    const uint64_t start = end;
    end =
        stored.key_size != 0 ? start + stored.key_size : read_element(stored.key_starts, slot + 1);
    return get_bytes(stored.keys + start, end - start);
  }

  std::string_view data_;
  const uint8_t* vocabularies_ = nullptr;  // the vector's length, then its elements
};

}  // namespace

model::FloatModel read_version_1_encoders(const format::Model& root,
                                          flatbuffers::Verifier& verifier, size_t file_size) {
  const format::Encoders& section = *root.encoders();
  require_well_formed(section.fields()->size() == root.fields()->size() &&
                      root.fields()->size() <= format::kMaxFields);
  const Version1Reader reader(section, verifier);
  model::FloatModel model;
  model.id_space = root.id_space();
  for (uint32_t index = 0; index < root.fields()->size(); ++index) {
    const format::Field& stored = *root.fields()->Get(index);
    const format::Encoder& encoder = *section.fields()->Get(index);
    model::Field& field = model.fields.emplace_back();
    field.name = std::to_string(index);
    field.kind = stored.kind();
    field.size = stored.size();
    if (stored.unknown_id() != format::kNone) field.unknown_id = stored.unknown_id();
    reader.check_settings(encoder, stored);
    unpack_encoder_settings(section.data()->data(), encoder, field);
    // A range of integers takes no space, but each of its ids takes 2 bits or more of a table.
    if (format::has_vocabulary(encoder)) {
      reader.read_vocabulary(encoder.data(), uint64_t{file_size} * 4, field.encoder);
    }
  }
  return model;
}

}  // namespace edgefm::serialize
