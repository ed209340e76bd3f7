#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <random>
#include <string>

#include "format.h"
#include "runtime/encode/one_field.h"
#include "serialize/fingerprints.h"

namespace edgefm::testing {
namespace {

edgefm_value make_value(int64_t key) { return edgefm_integer(key); }
edgefm_value make_value(const std::string& key) { return edgefm_text(key.c_str()); }

// Draws `count` keys, stores about half, and checks all against a std::map.
template <typename Key, typename Draw>
void check_against_map(std::vector<std::pair<Key, uint32_t>> model::Encoder::* pairs,
                       format::EncoderKind kind, uint32_t count, Draw draw) {
  std::mt19937_64 random(count);
  std::map<Key, uint32_t> expected;
  std::vector<Key> keys;
  for (uint32_t i = 0; i <= count; ++i) {
    keys.push_back(draw(random));
    if (i % 2 == 1) expected[keys.back()] = static_cast<uint32_t>(random() % count);
  }
  model::Field field = make_encoded_field("key", format::FieldKind::Category, count + 1, kind);
  (field.encoder.*pairs).assign(expected.begin(), expected.end());
  const OneField packed(field);
  for (const Key& key : keys) {
    const auto found = expected.find(key);
    REQUIRE(packed(make_value(key)).ids == (found == expected.end() ? Ids{} : Ids{found->second}));
    if (found == expected.end()) continue;
    edgefm_value back{};
    REQUIRE(edgefm_find_value(packed.model.get(), 0, found->second, &back) == EDGEFM_OK);
    REQUIRE(packed(back).ids == Ids{found->second});
  }
  edgefm_value unused{};
  CHECK(edgefm_find_value(packed.model.get(), 0, count, &unused) == EDGEFM_ERROR_UNKNOWN_ID);
  CHECK(model::serialize_canonical(serialize::unpack(packed.model.image()).fields[0].encoder) ==
        model::serialize_canonical(field.encoder));

  std::shuffle((field.encoder.*pairs).begin(), (field.encoder.*pairs).end(), random);
  CHECK(OneField(field).model.info().checksum == packed.model.info().checksum);
}

TEST_CASE("vocabularies of every layout agree with a map") {
  for (const uint32_t count : {0U, 1U, 7U, 11U, 100U, 1200U}) {
    CAPTURE(count);
    for (const uint64_t span : {uint64_t{count} + 1, uint64_t{count} * 9 + 1, uint64_t{1} << 40U,
                                std::numeric_limits<uint64_t>::max()}) {
      check_against_map(
          &model::Encoder::integers, format::EncoderKind::Integers, count,
          [span](auto& random) { return static_cast<int64_t>(random() % span - 50); });
    }
    for (const uint32_t lengths : {1U, 40U}) {
      check_against_map(&model::Encoder::strings, format::EncoderKind::Strings, count,
                        [lengths](auto& random) {
                          std::string key(lengths == 1 ? 8 : random() % lengths, 'x');
                          for (char& c : key) c = "ab\xE9"[random() % 3];
                          return key;
                        });
    }
  }
}

TEST_CASE("consecutive integers take no space, and a shared vocabulary is stored once") {
  const auto measure_encoder_size = [](const std::vector<model::Field>& fields) {
    model::FloatModel model = make_linear_model(fields);
    const size_t with = serialize::pack(model, {}).size;
    model::strip_encoders(model);
    return with - serialize::pack(model, {}).size;
  };
  model::Field numbered =
      make_encoded_field("a", format::FieldKind::Category, 2000, format::EncoderKind::Integers);
  model::Field named =
      make_encoded_field("b", format::FieldKind::Category, 2000, format::EncoderKind::Strings);
  for (uint32_t id = 0; id < 2000; ++id) {
    numbered.encoder.integers.emplace_back(id + 1, id);
    named.encoder.strings.emplace_back(std::to_string(id * 3), id);
  }
  model::Field history = named;
  history.name = "c";
  CHECK(measure_encoder_size({numbered}) < 200);
  CHECK(measure_encoder_size({named}) < 2000 * 11);
  CHECK(measure_encoder_size({named, history}) < measure_encoder_size({named}) + 100);
}

TEST_CASE("a vocabulary without text takes under 7 bytes a value, and survives unpacking") {
  constexpr uint32_t kCount = 3000;
  model::Field field =
      make_encoded_field("user", format::FieldKind::Category, kCount, format::EncoderKind::Strings);
  for (uint32_t id = 0; id < kCount; ++id) {
    field.encoder.strings.emplace_back("person" + std::to_string(id) + "@example.com", id);
  }
  model::FloatModel model = make_linear_model({field});
  const uint32_t fingerprint = serialize::compute_numbering_fingerprint(model);
  serialize::drop_vocabulary_text(model, {0});
  const inference::LoadedModel packed = load_as_f32(model);
  const format::Model& root = *format::GetModel(packed.image().data());
  CHECK(root.encoders()->data()->size() < 7 * kCount);
  CHECK(root.deployment()->numbering_fingerprint() == fingerprint);
  CHECK(load_as_f32(serialize::unpack(packed.image())).info().checksum == packed.info().checksum);
}

TEST_CASE("an inconsistent encoder is rejected with its field's name") {
  model::Field field =
      make_encoded_field("city", format::FieldKind::Category, 2, format::EncoderKind::Strings);
  field.encoder.strings = {{"a", 0}, {"a", 1}};
  CHECK_THROWS_WITH(OneField{field},
                    R"(the encoder of field "city": "a" is in the vocabulary twice)");
  field.encoder.strings = {{"a", 2}};
  CHECK_THROWS_AS(OneField{field}, Error);
  field.encoder.kind = format::EncoderKind::Buckets;
  field.encoder.edges = {1, 2};
  CHECK_THROWS_AS(OneField{field}, Error);
}

// Under the sanitizers this also shows that nothing is read outside the model.
TEST_CASE("corrupt encoders are rejected, or return in-range ids") {
  model::FloatModel source = make_viewer_model();
  source.fields[0].encoder.integers.emplace_back(21, 1);
  source.fields[1].encoder.strings.emplace_back("Oslo", 0);
  source.fields[1].encoder.strings.emplace_back("Lima", 0);
  source.fields[0].encoder.integers.emplace_back(int64_t{1} << 40U, 0);
  SUBCASE("with text and hashed integers") {}
  SUBCASE("with fingerprints and a range of integers") {
    source.fields[0].encoder.integers = {{24, 1}, {25, 0}, {27, 2}};
    serialize::drop_vocabulary_text(source, {1, 2});
  }
  const serialize::Image image = serialize::pack(source, {});
  const format::Encoders& section = *format::GetModel(image.data())->encoders();
  const auto first = static_cast<size_t>(reinterpret_cast<const uint8_t*>(&section) - image.data());
  const uint8_t* const last =
      section.fields()->Data() + section.fields()->size() * sizeof(format::Encoder);

  AlignedBytes bytes(image.size);
  size_t rejected_count = 0;
  for (size_t byte_offset = first; image.data() + byte_offset < last; ++byte_offset) {
    for (const uint8_t flip : {0x01, 0x04, 0x80, 0xFF}) {
      std::memcpy(bytes.data(), image.data(), image.size);
      bytes.data()[byte_offset] ^= flip;
      edgefm_model model;
      if (edgefm_open_verified(&model, bytes.data(), bytes.size()) != EDGEFM_OK) {
        ++rejected_count;
        continue;
      }
      for (uint32_t field = 0; field < source.fields.size(); ++field) {
        EDGEFM_ENTRIES(entries, 8);
        for (const edgefm_value value : {edgefm_text("Paris"), edgefm_text("Drama"),
                                         edgefm_integer(25), edgefm_integer(7), edgefm_missing()}) {
          edgefm_encode(&model, field, &value, nullptr, 1, &entries);
        }
        const auto inside = [&](uint32_t id) { return id < source.fields[field].size; };
        REQUIRE(std::all_of(entries.ids, entries.ids + entries.count, inside));
        edgefm_value value;
        static_cast<void>(edgefm_find_value(&model, field, 1, &value));
      }
    }
  }
  CHECK(rejected_count > 100);
}

}  // namespace
}  // namespace edgefm::testing
