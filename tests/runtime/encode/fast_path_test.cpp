// A single value takes a fast path, which must give the same results as the general one.
#include <cmath>
#include <random>
#include <tuple>

#include "runtime/encode/one_field.h"
#include "serialize/fingerprints.h"

namespace edgefm::testing {
namespace {

auto get_results(const edgefm_entries& entries) {
  return std::tuple(Ids(entries.ids, entries.ids + entries.count),
                    std::vector(entries.values, entries.values + entries.count),
                    std::vector(entries.fields, entries.fields + entries.count), entries.status,
                    entries.unknown_count, entries.missing_count,
                    edgefm_entries_row(&entries).count);
}

TEST_CASE("a value gives the same entries with a weight of 1 as without a weight") {
  constexpr uint32_t kGenresField = 2;
  model::FloatModel source = make_viewer_model();
  SUBCASE("with text") {}
  SUBCASE("with fingerprints") { serialize::drop_vocabulary_text(source, {1, kGenresField}); }
  SUBCASE("with a padding id") { source.fields[kGenresField].padding_id = 1; }
  SUBCASE("with a maximum length") { source.fields[kGenresField].encoder.max_length = 2; }
  const inference::LoadedModel model = load_as_f32(source);
  const std::vector<edgefm_value> values{
      edgefm_text("Paris"), edgefm_text("Comedy"), edgefm_text("Drama"), edgefm_text("other"),
      edgefm_text(""),      edgefm_integer(25),    edgefm_number(10),    edgefm_missing()};
  const float weight = 1;  // selects the general path

  std::mt19937 random(1);
  for (uint32_t row = 0; row < 500; ++row) {
    EDGEFM_ENTRIES(actual, 3);
    EDGEFM_ENTRIES(expected, 3);
    for (uint32_t call = 0; call < 5; ++call) {
      const uint32_t field = random() % 4 == 0 ? random() % 3 : call * 2 / 3;
      const edgefm_value& value = values[random() % values.size()];
      const edgefm_status status =
          value.type == EDGEFM_VALUE_TEXT
              ? edgefm_encode_text(model.get(), field, value.as.text, &actual)
              : edgefm_encode(model.get(), field, &value, nullptr, 1, &actual);
      REQUIRE(status == edgefm_encode(model.get(), field, &value, &weight, 1, &expected));
      REQUIRE(get_results(actual) == get_results(expected));
    }
  }
}

TEST_CASE("a complete one-hot row has neither values nor fields") {
  model::FloatModel source = make_viewer_model();
  source.fields.resize(2);
  const inference::LoadedModel model = load_as_f32(source);
  EDGEFM_ENTRIES(entries, 2);
  edgefm_encode_integer(model.get(), 0, 20, &entries);
  edgefm_encode_text(model.get(), 1, "Rome, IT", &entries);
  const edgefm_row row = edgefm_entries_row(&entries);
  CHECK(Ids(row.ids, row.ids + row.count) == Ids{1, 2});
  CHECK(row.values == nullptr);
  CHECK(row.fields == nullptr);
}

TEST_CASE("an integral number is the same key as its integer, at every magnitude") {
  model::Field field =
      make_encoded_field("key", format::FieldKind::Category, 106, format::EncoderKind::Strings);
  std::vector<int64_t> keys;
  for (uint32_t bit = 0; bit < 53; ++bit) {
    for (const int64_t sign : {1, -1}) {
      keys.push_back(sign * ((int64_t{2} << bit) - 1));
      field.encoder.strings.emplace_back(std::to_string(keys.back()), keys.size() - 1);
    }
  }
  const OneField encode(field);
  for (uint32_t id = 0; id < keys.size(); ++id) {
    const auto number = static_cast<double>(keys[id]);
    CHECK(encode(edgefm_number(number)).ids == Ids{id});
    if (std::abs(number) > 0x1p52) continue;
    CHECK(encode(edgefm_number(std::nextafter(number, 0.0))).status == EDGEFM_ERROR_WRONG_TYPE);
  }
  CHECK(encode(edgefm_number(0x1p53)).status == EDGEFM_ERROR_WRONG_TYPE);
  CHECK(encode(edgefm_number(-0.0)).unknown == 1);
}

}  // namespace
}  // namespace edgefm::testing
