// Omitted fields, repeated fields and failed encodings. In make_viewer_model, each field's entry is
// one decimal digit of the score: user, city, genres and age, from the units up.
#include <array>
#include <string>

#include "runtime/encode/one_field.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

enum ViewerField : uint32_t { kUserField, kCityField, kGenresField, kAgeField };

struct Outcome {
  edgefm_status status = EDGEFM_OK;
  float score = 0;

  bool operator==(const Outcome&) const = default;
};

// Unknown cities are skipped, and a missing one is Zürich, which adds 20.
model::FloatModel make_default_city_model() {
  model::FloatModel model = make_viewer_model();
  model.fields[kCityField].encoder.on_missing = format::Rule::Substitute;
  model.fields[kCityField].encoder.missing_id = 1;
  return model;
}

class EntriesFixture {
 public:
  explicit EntriesFixture(const model::FloatModel& source = make_default_city_model())
      : loaded_(load_as_f32(source)),
        scratch_(edgefm_batch_scratch_size(loaded_.get())),
        context_(edgefm_context_size(loaded_.get())) {}

  const edgefm_model* get() const { return loaded_.get(); }

  Outcome score(const edgefm_entries& entries) {
    Outcome result;
    result.status =
        edgefm_entries_score(get(), &entries, scratch_.data(), scratch_.size(), &result.score);
    return result;
  }

  // Scores the row alone and as a batch, which must agree.
  Outcome score_row(const edgefm_entries& entries) {
    const edgefm_row row = edgefm_entries_row(&entries);
    Outcome result;
    result.status = edgefm_score(get(), &row, scratch_.data(), scratch_.size(), &result.score);
    float batch_score = 0;
    CHECK(edgefm_score_batch(get(), &row, 1, scratch_.data(), scratch_.size(), &batch_score) ==
          result.status);
    return result;
  }

  edgefm_status prepare(const edgefm_entries& entries) {
    const edgefm_row row = edgefm_entries_row(&entries);
    return edgefm_prepare(get(), &row, scratch_.data(), scratch_.size(), context_.data(),
                          context_.size());
  }

  // Scores more copies of the candidate than one block of rows holds, and returns the last.
  Outcome score_candidate(const edgefm_entries& entries) {
    const std::vector<edgefm_row> rows(19, edgefm_entries_row(&entries));
    std::vector<float> scores(rows.size());
    const edgefm_status status =
        edgefm_score_candidates(get(), context_.data(), context_.size(), rows.data(), rows.size(),
                                scratch_.data(), scratch_.size(), scores.data());
    return {status, scores.back()};
  }

  Outcome rank_best() {
    edgefm_ranked best{};
    edgefm_ranking ranking{};
    ranking.best = &best;
    ranking.capacity = 1;
    const edgefm_status status = edgefm_rank(get(), context_.data(), context_.size(),
                                             scratch_.data(), scratch_.size(), &ranking);
    return {status, best.score};
  }

 private:
  inference::LoadedModel loaded_;
  AlignedBytes scratch_;
  AlignedBytes context_;
};

TEST_CASE("an omitted field follows its missing-value rule") {
  EntriesFixture model;
  EDGEFM_ENTRIES(entries, 4);
  CHECK(model.score(entries).status == EDGEFM_ERROR_MISSING_VALUE);  // user refuses
  edgefm_encode_integer(model.get(), kUserField, 25, &entries);
  CHECK(model.score(entries) == Outcome{EDGEFM_OK, 1023});
  CHECK(entries.count == 1);
  CHECK(model.score_row(entries).status == EDGEFM_ERROR_MISSING_VALUE);

  SUBCASE("scoring does not keep the defaults") {
    edgefm_encode_text(model.get(), kCityField, "Paris", &entries);
    CHECK(model.score(entries) == Outcome{EDGEFM_OK, 1013});
  }
  SUBCASE("edgefm_entries_complete keeps them") {
    REQUIRE(edgefm_entries_complete(model.get(), &entries) == EDGEFM_OK);
    CHECK(entries.missing_count == 2);
    CHECK(model.score_row(entries) == Outcome{EDGEFM_OK, 1023});
  }
  SUBCASE("defaults that exceed the capacity are an error") {
    entries.capacity = 2;
    CHECK(model.score(entries).status == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  }
  SUBCASE("a skipped unknown value is not an omitted field") {
    edgefm_encode_text(model.get(), kCityField, "Oslo", &entries);
    CHECK(model.score(entries) == Outcome{EDGEFM_OK, 1003});
    edgefm_encode_number(model.get(), kAgeField, 40, &entries);
    CHECK(model.score_row(entries) == Outcome{EDGEFM_OK, 2003});
  }
}

TEST_CASE("an omitted list is filled like an empty one") {
  model::FloatModel source = make_viewer_model();
  source.fields[kGenresField].encoder.max_length = 2;
  source.fields[kGenresField].encoder.fill_id = 0;
  EntriesFixture model(source);
  EDGEFM_ENTRIES(entries, 6);
  edgefm_encode_integer(model.get(), kUserField, 10, &entries);
  CHECK(model.score(entries) == Outcome{EDGEFM_OK, 1201});
  CHECK(edgefm_encode_text(model.get(), kGenresField, "Drama", &entries) == EDGEFM_OK);
  CHECK(edgefm_encode_text(model.get(), kGenresField, "Drama", &entries) ==
        EDGEFM_ERROR_DUPLICATE_FIELD);
}

TEST_CASE("only a list takes a second value") {
  EntriesFixture model;
  EDGEFM_ENTRIES(entries, 8);
  edgefm_encode_number(model.get(), kAgeField, 30, &entries);
  edgefm_encode_text(model.get(), kGenresField, "Drama", &entries);
  edgefm_encode_integer(model.get(), kUserField, 10, &entries);
  edgefm_encode_text(model.get(), kGenresField, "Comedy", &entries);
  REQUIRE(model.score(entries) == Outcome{EDGEFM_OK, 1321});

  SUBCASE("a category") { edgefm_encode_integer(model.get(), kUserField, 20, &entries); }
  SUBCASE("a dense field") { edgefm_encode_number(model.get(), kAgeField, 30, &entries); }
  SUBCASE("a category in one call") {
    const std::array cities{edgefm_text("Paris"), edgefm_text("25")};
    edgefm_encode(model.get(), kCityField, cities.data(), nullptr, cities.size(), &entries);
  }
  CHECK(entries.count == 4);
  const edgefm_row row = edgefm_entries_row(&entries);
  uint32_t unknown_count = 0;
  CHECK(edgefm_count_unknown(model.get(), &row, &unknown_count) == EDGEFM_ERROR_DUPLICATE_FIELD);
  CHECK(model.score(entries).status == EDGEFM_ERROR_DUPLICATE_FIELD);
  CHECK(model.score_row(entries).status == EDGEFM_ERROR_DUPLICATE_FIELD);
  CHECK(model.prepare(entries) == EDGEFM_ERROR_DUPLICATE_FIELD);
  EDGEFM_ENTRIES(empty, 1);
  REQUIRE(model.prepare(empty) == EDGEFM_OK);
  CHECK(model.score_candidate(entries).status == EDGEFM_ERROR_DUPLICATE_FIELD);
}

TEST_CASE("a failed encoding cannot be scored by the one-hot kernels") {
  Random random(5);
  EntriesFixture model(make_random_fm({3, 3}, 8, format::IdSpace::PerField, random));
  EDGEFM_ENTRIES(entries, 2);
  edgefm_encode_integer(model.get(), 0, 1, &entries);
  edgefm_encode_integer(model.get(), 1, 1, &entries);
  CHECK(model.score_row(entries).status == EDGEFM_OK);
  edgefm_encode_integer(model.get(), 2, 1, &entries);
  CHECK(model.score_row(entries).status == EDGEFM_ERROR_UNKNOWN_FIELD);
}

TEST_CASE("restoring the count keeps earlier fields, skipped ones too, at full capacity") {
  EntriesFixture model;
  Random random(9);
  const std::array<const char*, 3> cities{"Paris", "Oslo", nullptr};
  const std::array<float, 3> city_terms{10, 0, 20};
  for (const bool keeps_city : {false, true}) {
    std::array<uint32_t, 3> ids{};
    std::array<float, 3> values{};
    std::array<uint16_t, 3> fields{};
    edgefm_entries entries{ids.data(), values.data(), fields.data(), 3, 0, 0, 0, EDGEFM_OK, 0};
    edgefm_encode_integer(model.get(), kUserField, 20, &entries);
    if (keeps_city) edgefm_encode_text(model.get(), kCityField, "Oslo", &entries);
    const uint32_t kept_count = entries.count;
    for (int round = 0; round < 200; ++round) {
      entries.count = kept_count;
      const uint32_t city = keeps_city ? 1 : random.below(3);
      const uint32_t age_position = random.below(3);  // before the city, after it, or omitted
      if (age_position == 0) edgefm_encode_number(model.get(), kAgeField, 50, &entries);
      if (!keeps_city) edgefm_encode_text(model.get(), kCityField, cities[city], &entries);
      if (age_position == 1) edgefm_encode_number(model.get(), kAgeField, 50, &entries);
      const float age_term = age_position == 2 ? 1000 : 3000;
      REQUIRE(model.score(entries) == Outcome{EDGEFM_OK, 2 + city_terms[city] + age_term});
    }
  }
}

TEST_CASE("omitted fields are found past the first 32") {
  std::vector<model::Field> fields;
  for (uint32_t i = 0; i < 35; ++i) {
    fields.push_back(make_encoded_field("f" + std::to_string(i), format::FieldKind::Category, 1,
                                        format::EncoderKind::None));
  }
  model::FloatModel source = make_linear_model(fields);
  for (model::Matrix& table : source.tables) table.values = {1};
  EntriesFixture model(source);
  EDGEFM_ENTRIES(entries, 35);
  for (uint32_t field = 35; field-- > 0;) {
    if (field != 33) edgefm_encode_integer(model.get(), field, 0, &entries);
  }
  CHECK(model.score(entries).status == EDGEFM_ERROR_MISSING_VALUE);
  edgefm_encode_integer(model.get(), 33, 0, &entries);
  CHECK(model.score(entries) == Outcome{EDGEFM_OK, 35});
}

TEST_CASE("a context and a candidate must have every required field between them") {
  EntriesFixture model;
  EDGEFM_ENTRIES(context, 2);
  EDGEFM_ENTRIES(candidate, 2);
  edgefm_encode_number(model.get(), kAgeField, 40, &context);
  edgefm_encode_integer(model.get(), kUserField, 25, &candidate);
  REQUIRE(model.prepare(context) == EDGEFM_OK);
  CHECK(model.score_candidate(candidate).status == EDGEFM_ERROR_MISSING_VALUE);

  SUBCASE("in the candidate") {
    edgefm_encode_text(model.get(), kCityField, "Paris", &candidate);
    CHECK(model.score_candidate(candidate) == Outcome{EDGEFM_OK, 2013});
  }
  SUBCASE("skipped in the context") {
    edgefm_encode_text(model.get(), kCityField, "Oslo", &context);
    REQUIRE(model.prepare(context) == EDGEFM_OK);
    CHECK(model.score_candidate(candidate) == Outcome{EDGEFM_OK, 2003});
  }
}

TEST_CASE("a context for the catalogue takes the defaults of its other omitted fields") {
  model::FloatModel source = make_default_city_model();
  model::Catalogue& catalogue = source.catalogue.emplace();
  catalogue.ids = {"7"};
  catalogue.rows.add_entry(kCityField, 2, 1);
  catalogue.rows.end_row();
  EntriesFixture model(source);
  EDGEFM_ENTRIES(context, 2);
  edgefm_encode_integer(model.get(), kUserField, 10, &context);
  REQUIRE(model.prepare(context) == EDGEFM_OK);
  CHECK(model.rank_best() == Outcome{EDGEFM_OK, 1031});

  for (const auto& [city, expected] : {std::pair{"Paris", 1011.0F}, {"Oslo", 1001.0F}}) {
    EDGEFM_ENTRIES(item, 1);
    edgefm_encode_text(model.get(), kCityField, city, &item);
    CHECK(model.score_candidate(item) == Outcome{EDGEFM_OK, expected});
  }

  edgefm_entries_clear(&context);
  edgefm_encode_number(model.get(), kAgeField, 40, &context);
  CHECK(model.prepare(context) == EDGEFM_ERROR_MISSING_VALUE);  // user refuses
}

}  // namespace
}  // namespace edgefm::testing
