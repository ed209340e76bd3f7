// The hash of vocabulary keys, and vocabularies that store only its fingerprints.
#include "key_hash.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>

#include "runtime/encode/one_field.h"
#include "serialize/fingerprints.h"

namespace edgefm::testing {
namespace {

format::KeyHash hash_string(const std::string& text, uint32_t seed = 0) {
  return format::hash_text(
      {reinterpret_cast<const uint8_t*>(text.data()), static_cast<uint32_t>(text.size())}, seed);
}

// A single field whose value i has the id i, stored without its text.
inference::LoadedModel pack_fingerprints(const std::vector<std::string>& values) {
  model::Field field =
      make_encoded_field("key", format::FieldKind::Category, static_cast<uint32_t>(values.size()),
                         format::EncoderKind::Strings);
  for (uint32_t id = 0; id < values.size(); ++id)
    field.encoder.strings.emplace_back(values[id], id);
  model::FloatModel model = make_linear_model({field});
  serialize::drop_vocabulary_text(model, {0});
  return load_as_f32(model);
}

uint32_t find_text_id(const inference::LoadedModel& model, const std::string& text) {
  const edgefm_value value{EDGEFM_VALUE_TEXT, static_cast<uint32_t>(text.size()), {text.data()}};
  uint32_t id = format::kNone;
  static_cast<void>(edgefm_find_id(model.get(), 0, &value, &id));
  return id;
}

// The expected words were computed from the definition with arbitrary-precision integers.
TEST_CASE("the hash has the same values on every target") {
  const auto get_words = [](const std::string& text, uint32_t seed) {
    const format::KeyHash hash = hash_string(text, seed);
    return Ids{hash.bucket, hash.position, hash.fingerprint};
  };
  CHECK(get_words("", 0) == Ids{0xABFB5D0C, 0x13747CB1, 0x2C5E8A3D});
  CHECK(get_words("abc", 0) == Ids{0xDF680238, 0x65274D24, 0xF83837F8});
  CHECK(get_words("Paris", 0) == Ids{0x608CC6E8, 0x0702FA57, 0x6ABFAFCC});
  CHECK(get_words("Paris", 1) == Ids{0xB56F789F, 0x7AEBB6CA, 0xA719C78F});
  CHECK(get_words("Zürich, ZH", 0) == Ids{0x97E7E254, 0xFEA5A901, 0x24BECB1A});
  CHECK(get_words("0123456789abcdef", 0) == Ids{0x42716815, 0xA93F3A7D, 0xDDDBE634});
  CHECK(get_words("someone@example.com", 0) == Ids{0x039463E3, 0xA43DEE32, 0x90BDC351});
  CHECK(get_words(std::string(49, 'x'), 7) == Ids{0x5021634A, 0x1DADEE78, 0x2541E653});
}

// 2^15 keys have 2^29 pairs, of which 2^9 should agree in any 20 bits.
TEST_CASE("fingerprints of similar strings collide as often as random numbers") {
  constexpr uint32_t kKeyCount = 1U << 15U;
  constexpr uint32_t kComparedBits = 20;
  constexpr double kExpectedCount = 512;
  const std::array<std::function<std::string(uint32_t)>, 4> families{
      [](uint32_t i) { return std::to_string(i); },
      [](uint32_t i) { return "user" + std::to_string(i) + "@mail.example.com"; },
      [](uint32_t i) { return std::string(i % 128, '\0') + static_cast<char>(i / 128); },
      [](uint32_t i) {
        std::string text(30, 'a');  // in either case, at every other byte
        for (uint32_t bit = 0; bit < 15; ++bit) text[2 * bit] = (i >> bit & 1U) != 0 ? 'A' : 'a';
        return text;
      }};
  for (const auto& make_key : families) {
    for (const uint32_t shift : {0U, 32 - kComparedBits}) {
      std::vector<uint8_t> counts(1U << kComparedBits);
      double collision_count = 0;
      for (uint32_t i = 0; i < kKeyCount; ++i) {
        collision_count +=
            counts[(hash_string(make_key(i)).fingerprint >> shift) % counts.size()]++;
      }
      CHECK(std::abs(collision_count - kExpectedCount) < 4 * std::sqrt(kExpectedCount));
    }
  }
}

TEST_CASE("a changed bit, a prefix or an extension of a known value is unknown") {
  std::string known;
  for (uint32_t size = 0; size <= 50; known += static_cast<char>('a' + size++ % 3)) {
    CAPTURE(size);
    // With a single slot, only the fingerprint can reject a value.
    const inference::LoadedModel model = pack_fingerprints({known});
    REQUIRE(find_text_id(model, known) == 0);
    std::vector<std::string> similar{known + '\0', known + 'a', 'a' + known};
    for (uint32_t prefix = 0; prefix < size; ++prefix) similar.push_back(known.substr(0, prefix));
    for (uint32_t bit = 0; bit < size * 8; ++bit) {
      char& byte = similar.emplace_back(known)[bit / 8];
      byte = static_cast<char>(byte ^ 1U << bit % 8);
    }
    CHECK(std::ranges::all_of(similar, [&](const std::string& text) {
      return find_text_id(model, text) == format::kNone;
    }));
  }
}

TEST_CASE("known values whose hashes collide keep their own ids") {
  std::vector<std::string> values;
  uint32_t format::KeyHash::* word = nullptr;
  SUBCASE("in the fingerprint") {
    values = {"user5051", "user31860"};
    word = &format::KeyHash::fingerprint;
  }
  SUBCASE("in the position, which needs another seed") {
    values = {"user16627", "user97971"};
    word = &format::KeyHash::position;
  }
  REQUIRE(hash_string(values[0]).*word == hash_string(values[1]).*word);
  const inference::LoadedModel model = pack_fingerprints(values);
  CHECK(find_text_id(model, values[0]) == 0);
  CHECK(find_text_id(model, values[1]) == 1);
}

TEST_CASE("a vocabulary of fingerprints finds every value, at every size") {
  std::vector<std::string> values;
  for (const uint32_t count : {1U, 2U, 3U, 5U, 9U, 63U, 64U, 65U, 1000U, 66000U}) {
    CAPTURE(count);
    while (values.size() < count) values.push_back("v" + std::to_string(values.size()));
    const inference::LoadedModel model = pack_fingerprints(values);
    uint32_t error_count = 0;
    for (uint32_t id = 0; id < count; ++id) {
      error_count += find_text_id(model, values[id]) != id ? 1 : 0;
      error_count += find_text_id(model, values[id] + "?") != format::kNone ? 1 : 0;
    }
    CHECK(error_count == 0);
    edgefm_value value;
    CHECK(edgefm_find_value(model.get(), 0, 0, &value) == EDGEFM_ERROR_NOT_IN_MODEL);
  }
}

}  // namespace
}  // namespace edgefm::testing
