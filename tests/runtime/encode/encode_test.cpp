#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "runtime/encode/one_field.h"

namespace edgefm::testing {
namespace {

model::Field make_letters_field(format::FieldKind kind) {
  model::Field field = make_encoded_field("letters", kind, 6, format::EncoderKind::Strings);
  field.encoder.strings = {{"a", 1}, {"b", 2}, {"c", 3}, {"25", 4}};
  return field;
}

std::vector<edgefm_value> make_text_values(std::initializer_list<const char*> words) {
  std::vector<edgefm_value> values;
  for (const char* word : words) values.push_back(edgefm_text(word));
  return values;
}

TEST_CASE("encoded raw values score as expected") {
  const inference::LoadedModel model = load_as_f32(make_viewer_model());
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  EDGEFM_ENTRIES(entries, 5);
  const auto score = [&](float& result) {
    return edgefm_entries_score(model.get(), &entries, scratch.data(), scratch.size(), &result);
  };
  edgefm_encode_number(model.get(), 3, 60, &entries);
  edgefm_encode_integer(model.get(), 0, 25, &entries);
  edgefm_encode_text(model.get(), 1, "Zürich", &entries);
  edgefm_encode(model.get(), 2, make_text_values({"Drama", "Comedy"}).data(), nullptr, 2, &entries);
  float result = 0;
  REQUIRE(score(result) == EDGEFM_OK);
  CHECK(result == 4323);

  SUBCASE("a failure is remembered until the row is cleared") {
    CHECK(edgefm_encode_text(model.get(), 2, "Drama", &entries) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
    CHECK(edgefm_encode_integer(model.get(), 4, 10, &entries) == EDGEFM_ERROR_UNKNOWN_FIELD);
    CHECK(score(result) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
    edgefm_entries_clear(&entries);
    edgefm_encode_integer(model.get(), 0, 20, &entries);
    REQUIRE(score(result) == EDGEFM_OK);
    CHECK(result == 1002);  // with the default age
  }
  SUBCASE("a failed call appends nothing") {
    entries.count = 4;
    CHECK(edgefm_encode(model.get(), 2, make_text_values({"?", "Drama", "Comedy"}).data(), nullptr,
                        3, &entries) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
    CHECK(entries.count == 4);
    CHECK(entries.unknown_count == 0);
  }
  SUBCASE("bad arguments") {
    edgefm_entries_clear(&entries);
    const edgefm_model closed{};
    CHECK(edgefm_encode_integer(&closed, 0, 1, &entries) == EDGEFM_ERROR_NOT_OPEN);
    CHECK(edgefm_encode_integer(model.get(), 0, 1, nullptr) == EDGEFM_ERROR_NULL_ARGUMENT);
    CHECK(edgefm_encode(model.get(), 0, nullptr, nullptr, 1, &entries) ==
          EDGEFM_ERROR_NULL_ARGUMENT);
    CHECK(edgefm_encode_text(model.get(), 0, "25", &entries) == EDGEFM_ERROR_WRONG_TYPE);
    CHECK(edgefm_encode_number(model.get(), 0, 2.5, &entries) == EDGEFM_ERROR_WRONG_TYPE);
    CHECK(edgefm_encode_number(model.get(), 0, 1e300, &entries) == EDGEFM_ERROR_WRONG_TYPE);
    CHECK(edgefm_encode_number(model.get(), 3, INFINITY, &entries) == EDGEFM_ERROR_NOT_FINITE);
    CHECK(edgefm_encode_number(model.get(), 3, 1e300, &entries) == EDGEFM_ERROR_NOT_FINITE);
  }
}

TEST_CASE("unknown and missing values follow the field's rules") {
  model::Field field = make_letters_field(format::FieldKind::Category);
  field.unknown_id = 5;
  const OneField plain(field);
  CHECK(plain(edgefm_integer(25)).ids == Ids{4});
  CHECK(plain(edgefm_number(25)).ids == Ids{4});
  CHECK(plain(edgefm_text("A")).ids.empty());
  CHECK(plain(edgefm_text("A")).unknown == 1);
  for (const edgefm_value missing : {edgefm_text(""), edgefm_text(nullptr), edgefm_number(NAN)}) {
    CHECK(plain(missing).status == EDGEFM_ERROR_MISSING_VALUE);
  }

  field.encoder.on_unknown = format::Rule::Substitute;
  field.encoder.on_missing = format::Rule::Substitute;
  OneField lenient(field);
  CHECK(lenient(edgefm_text("A")).ids == Ids{5});
  CHECK(lenient(edgefm_missing()).ids == Ids{0});
  CHECK(lenient(edgefm_missing()).missing == 1);
  REQUIRE(edgefm_refuse_unknown(lenient.model.get(), 1) == EDGEFM_OK);
  CHECK(lenient(edgefm_text("A")).status == EDGEFM_ERROR_UNKNOWN_VALUE);

  field.encoder.on_unknown = format::Rule::Refuse;
  CHECK(OneField(field)(edgefm_text("A")).status == EDGEFM_ERROR_UNKNOWN_VALUE);
}

TEST_CASE("a field without an encoder accepts only in-range ids") {
  model::Field field =
      make_encoded_field("id", format::FieldKind::Category, 5, format::EncoderKind::None);
  const OneField bare(field);
  CHECK((bare.model.info().parts & EDGEFM_PART_ENCODERS) == 0);
  CHECK(bare(edgefm_integer(4)).ids == Ids{4});
  for (const int64_t outside : {int64_t{5}, int64_t{-1}, int64_t{0xFFFFFFFF}, int64_t{1} << 32}) {
    CHECK(bare(edgefm_integer(outside)).ids.empty());
    CHECK(bare(edgefm_integer(outside)).unknown == 1);
  }
  field.unknown_id = 0;
  CHECK(OneField(field)(edgefm_integer(5)).ids == Ids{0});

  edgefm_value encoded = edgefm_number(2);
  encoded.type = EDGEFM_VALUE_ENCODED;
  CHECK(OneField(make_letters_field(format::FieldKind::Category))(encoded).ids == Ids{2});
}

TEST_CASE("lists are truncated, padded and weighted") {
  model::Field field = make_letters_field(format::FieldKind::List);
  field.encoder.max_length = 3;
  const std::array<float, 4> weights{1, 2, 3, 4};
  const auto four = make_text_values({"a", "?", "b", "c"});
  CHECK(OneField(field)(four).ids == Ids{1, 2});  // the unknown item counts toward max_length
  CHECK(OneField(field)(std::vector<edgefm_value>{}).status == EDGEFM_OK);
  field.encoder.keep_last = true;
  CHECK(OneField(field)(four, weights.data()).ids == Ids{2, 3});
  CHECK(OneField(field)(four, weights.data()).values == std::vector<float>{3, 4});
  field.padding_id = 2;
  CHECK(OneField(field)(four).ids == Ids{3});
  field.encoder.fill_id = 0;
  CHECK(OneField(field)(make_text_values({"a"})).ids == Ids{1, 0, 0});
}

TEST_CASE("bucket intervals are left-closed, in double precision") {
  model::Field field =
      make_encoded_field("time", format::FieldKind::Category, 5, format::EncoderKind::Buckets);
  field.encoder.edges = {-1, 0.1, 1700000001};
  field.encoder.first_id = 1;
  const OneField buckets(field);
  for (const auto& [number, id] : {std::pair{-2.0, 1U},
                                   {-1, 2},
                                   {0.0999999999, 2},
                                   {0.1, 3},
                                   {1700000000, 3},
                                   {1700000001, 4}}) {
    CHECK(buckets(edgefm_number(number)).ids == Ids{id});
  }
}

TEST_CASE("dense columns are scaled, clipped and defaulted") {
  using Floats = std::vector<float>;
  model::Field field =
      make_encoded_field("pair", format::FieldKind::Dense, 2, format::EncoderKind::Scale);
  field.encoder.scales = {0.5, 1};
  field.encoder.offsets = {1, -1700000000};
  field.encoder.clip = {{0, 8}};
  field.encoder.on_missing = format::Rule::Substitute;
  field.encoder.missing_values = {4, 1700000005};
  const OneField is_dense(field);
  CHECK(is_dense({edgefm_number(3), edgefm_integer(1700000007)}).values == Floats{2.5, 7});
  CHECK(is_dense({edgefm_number(100), edgefm_integer(0)}).values == Floats{8, 0});
  CHECK(is_dense({edgefm_number(0), edgefm_number(NAN)}).values == Floats{1, 5});
  CHECK(is_dense(edgefm_missing()).values == Floats{3, 5});
  CHECK(is_dense(edgefm_missing()).ids == Ids{0, 1});
  CHECK(is_dense(edgefm_number(1)).status == EDGEFM_ERROR_INVALID_ARGUMENT);
}

// The expected ids are those of Google's FarmHash library, through pyfarmhash 0.5.1.
TEST_CASE("hashing matches TensorFlow's bucket hash") {
  model::Field field =
      make_encoded_field("hashed", format::FieldKind::Category, 1000003, format::EncoderKind::Hash);
  const OneField plain(field);
  CHECK((plain.model.info().parts & EDGEFM_PART_HASHING) != 0);
  const std::vector<std::pair<size_t, uint32_t>> by_length{
      {0, 377723},   {1, 402278},   {2, 170655},   {3, 704107},   {4, 410602},
      {7, 762913},   {8, 742692},   {9, 547884},   {16, 310783},  {17, 466111},
      {32, 149785},  {33, 429366},  {64, 963800},  {65, 992685},  {127, 605051},
      {128, 377797}, {129, 260368}, {192, 978589}, {193, 361112}, {500, 336888}};
  for (const auto& [length, id] : by_length) {
    std::string text;
    for (size_t i = 0; i < length; ++i) text += static_cast<char>(33 + (i * 7 + length) % 90);
    CHECK(plain(edgefm_text(text.c_str())).ids == Ids{id});
  }
  CHECK(plain(edgefm_text("é")).ids == Ids{47472});
  CHECK(plain(edgefm_integer(-7)).ids == Ids{985360});
  CHECK(plain(edgefm_integer(0)).ids == Ids{537292});

  field.encoder.hash_masks_zero = true;
  field.kind = format::FieldKind::List;
  const OneField masked(field);
  CHECK(masked({edgefm_text("0"), edgefm_integer(0), edgefm_integer(25), edgefm_text("Comedy")})
            .ids == Ids{0, 0, 532125, 633740});
}

}  // namespace
}  // namespace edgefm::testing
