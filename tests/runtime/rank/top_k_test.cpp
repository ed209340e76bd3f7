// Top-k selection, item ids and error statuses.
#include <set>

#include "format.h"
#include "rank_tester.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kUser[] = {0};
constexpr uint16_t kUserField[] = {0};
constexpr edgefm_row kContext = {kUser, nullptr, kUserField, 1};

// Field 0 is the user's. Item i is id i % `distinct` of field 1, so later items tie with earlier.
model::FloatModel make_model_with_items(uint32_t count, uint32_t distinct, uint32_t seed = 1) {
  Random random(seed);
  model::FloatModel model = make_random_fm({3, distinct}, 4, format::IdSpace::PerField, random);
  model::RowBatch rows;
  for (uint32_t i = 0; i < count; ++i) {
    rows.add_entry(1, i % distinct, 1);
    rows.end_row();
  }
  set_items(model, rows);
  return model;
}

inference::LoadedModel load_with_ids(std::vector<std::string> ids) {
  model::FloatModel model = make_model_with_items(static_cast<uint32_t>(ids.size()), 5);
  model.catalogue->ids = std::move(ids);
  return {serialize::pack(model, {}), "model"};
}

}  // namespace

TEST_CASE("a worked example orders by the raw score, and clamps only the results") {
  model::Matrix factors(4, 1);
  factors.values = {2, 1, 4, 3};
  model::FloatModel model = model::make_global_model({}, factors);
  model.clamp = model::Clamp{0, 5};
  model::RowBatch rows;
  for (const uint32_t id : {1, 3, 2}) {
    rows.add_entry(0, id, 1);
    rows.end_row();
  }
  model.catalogue = model::Catalogue{{"10", "30", "20"}, rows};
  const inference::LoadedModel loaded(serialize::pack(model, {}), "model");
  RankTester tester(loaded);
  REQUIRE(tester.prepare({kUser, nullptr, nullptr, 1}) == EDGEFM_OK);
  edgefm_ranked best[4];
  edgefm_ranking ranking{};
  ranking.best = best;
  ranking.capacity = 4;
  REQUIRE(tester.rank(ranking) == EDGEFM_OK);
  REQUIRE(ranking.count == 3);
  // Raw scores 8, 6 and 2.
  CHECK(std::vector<int64_t>{best[0].id, best[1].id, best[2].id} ==
        std::vector<int64_t>{20, 30, 10});
  CHECK(std::vector<float>{best[0].score, best[1].score, best[2].score} ==
        std::vector<float>{5, 5, 2});
}

TEST_CASE("masks, candidate lists and slices select as a full sort does, ties included") {
  constexpr uint32_t kCount = 300;
  Random random(2);
  for (const inference::LoadedModel& isa_model : load_on_every_path(
           serialize::pack(make_model_with_items(kCount, 70), {format::Precision::Int8}))) {
    RankTester tester(isa_model);
    REQUIRE(tester.prepare(kContext) == EDGEFM_OK);
    const RankTester::Top all = tester.top(kCount + 1);
    REQUIRE(all.size() == kCount);
    REQUIRE(is_sorted_by_rank(all));
    REQUIRE(all[0].second == all[1].second);
    for (uint32_t trial = 0; trial < 40; ++trial) {
      CAPTURE(trial);
      std::vector<uint32_t> mask(EDGEFM_MASK_WORDS(kCount), trial == 0 ? ~0U : 0);
      for (uint32_t n = random.below(400); n > 0; --n) {
        const uint32_t index = random.below(kCount);
        mask[index / 32] |= 1U << (index % 32);
      }
      std::vector<uint32_t> candidates(1 + random.below(100));
      for (uint32_t& index : candidates) index = random.below(kCount);
      const std::set<uint32_t> listed(candidates.begin(), candidates.end());
      edgefm_ranking options{};
      options.excluded = mask.data();
      options.excluded_words = static_cast<uint32_t>(mask.size());
      if (trial % 2 == 1) {
        options.candidates = candidates.data();
        options.candidate_count = static_cast<uint32_t>(candidates.size());
      }
      const uint32_t k = random.below(40);
      RankTester::Top expected;
      for (const auto& item : all) {
        const bool eligible = (mask[item.first / 32] >> (item.first % 32) & 1U) == 0 &&
                              (trial % 2 == 0 || listed.count(item.first) != 0);
        if (eligible && expected.size() < k) expected.push_back(item);
      }
      CHECK(tester.top(k, options) == expected);
      CHECK(tester.top(k, options, 1 + random.below(150)) == expected);
    }
  }
}

TEST_CASE("a long scan finds the best items, also where the very best are excluded") {
  constexpr uint32_t kCount = 4500;
  for (const uint32_t distinct : {1500U, kCount}) {
    const serialize::PackPlan plan{distinct == kCount ? format::Precision::F32
                                                      : format::Precision::Int8};
    for (const inference::LoadedModel& isa_model :
         load_on_every_path(serialize::pack(make_model_with_items(kCount, distinct), plan))) {
      RankTester tester(isa_model);
      REQUIRE(tester.prepare(kContext) == EDGEFM_OK);
      const RankTester::Top all = tester.top(kCount);
      std::vector<uint32_t> mask(EDGEFM_MASK_WORDS(kCount));
      edgefm_ranking options{};
      options.excluded = mask.data();
      options.excluded_words = static_cast<uint32_t>(mask.size());
      for (auto next = all.begin(); next != all.begin() + 40; ++next) {
        for (const int k : {1, 10})
          CHECK(tester.top(k, options) == RankTester::Top(next, next + k));
        mask[next->first / 32] |= 1U << (next->first % 32);
      }
    }
  }
}

TEST_CASE("items keep the caller's ids, which build masks") {
  const inference::LoadedModel numbers = load_with_ids({"7", "-3", "9000000000", "0"});
  const int64_t ids[] = {9000000000, 8, -3};
  uint32_t mask = 0;
  REQUIRE(edgefm_exclude(numbers.get(), ids, 3, &mask, 1) == EDGEFM_OK);
  CHECK(mask == 0b0110);
  CHECK(edgefm_exclude(numbers.get(), ids, 3, &mask, 0) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  edgefm_item item{};
  REQUIRE(edgefm_get_item(numbers.get(), 1, &item) == EDGEFM_OK);
  CHECK((item.id == -3 && item.name == nullptr));
  CHECK(edgefm_get_item(numbers.get(), 4, &item) == EDGEFM_ERROR_INVALID_ARGUMENT);

  const inference::LoadedModel named = load_with_ids({"7", "\xC3\xA9", "007", "e"});
  const char* const names[] = {"007", "00", "\xC3\xA9"};
  mask = 0;
  REQUIRE(edgefm_exclude_by_name(named.get(), names, 3, &mask, 1) == EDGEFM_OK);
  CHECK(mask == 0b0110);
  uint32_t index = 0;
  CHECK(edgefm_find_item(named.get(), 7, &index) == EDGEFM_ERROR_WRONG_TYPE);
  CHECK(edgefm_find_item_by_name(named.get(), "f", &index) == EDGEFM_ERROR_UNKNOWN_ID);

  CHECK_THROWS_WITH(load_with_ids({"4", "5", "4"}), "two items have the id \"4\"");
}

TEST_CASE("the catalogue round-trips through an f32 file") {
  model::FloatModel model = make_model_with_items(3, 5);
  model.catalogue->ids = {"b", "a", "c"};
  model.catalogue->rows.values[1] = 0.5F;
  const model::Catalogue back = serialize::unpack(serialize::pack(model, {})).catalogue.value();
  CHECK(back.ids == model.catalogue->ids);
  CHECK(back.rows.ids == model.catalogue->rows.ids);
  CHECK(back.rows.values == model.catalogue->rows.values);
}

TEST_CASE("ranking rejects invalid arguments") {
  const inference::LoadedModel loaded(serialize::pack(make_model_with_items(100, 100), {}),
                                      "model");
  const inference::LoadedModel other(serialize::pack(make_model_with_items(100, 100, 2), {}),
                                     "other");
  RankTester tester(loaded);
  edgefm_ranked best[3];
  edgefm_ranking ranking{};
  ranking.best = best;
  ranking.capacity = 3;
  CHECK(tester.rank(ranking) == EDGEFM_ERROR_BAD_STATE);
  REQUIRE(tester.prepare(kContext) == EDGEFM_OK);
  float score = 0;

  SUBCASE("another model's context, or its slices") {
    REQUIRE(tester.slice(10, ranking) == EDGEFM_OK);
    tester.model = other.get();
    CHECK(tester.score(&kContext, 0, &score) == EDGEFM_ERROR_OTHER_MODEL);
    CHECK(tester.slice(10, ranking) == EDGEFM_ERROR_OTHER_MODEL);
    REQUIRE(tester.prepare(kContext) == EDGEFM_OK);
    CHECK(tester.slice(10, ranking) == EDGEFM_ERROR_OTHER_MODEL);
    CHECK(tester.rank(ranking) == EDGEFM_OK);
  }
  SUBCASE("a context whose preparation failed") {
    const float value = NAN;
    CHECK(tester.prepare({kUser, &value, kUserField, 1}) == EDGEFM_ERROR_NOT_FINITE);
    CHECK(tester.rank(ranking) == EDGEFM_ERROR_BAD_STATE);
  }
  SUBCASE("a field on both sides") {
    CHECK(tester.score(&kContext, 1, &score) == EDGEFM_ERROR_INVALID_ARGUMENT);
    const uint32_t whole[] = {0, 0};
    REQUIRE(tester.prepare({whole, nullptr, nullptr, 2}) == EDGEFM_OK);
    CHECK(tester.rank(ranking) == EDGEFM_ERROR_INVALID_ARGUMENT);
  }
  SUBCASE("undersized buffers and out-of-range candidates") {
    CHECK(edgefm_rank(loaded.get(), tester.context.data(), tester.context.size() - 1, nullptr, 0,
                      &ranking) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
    CHECK(tester.slice(0, ranking) == EDGEFM_ERROR_INVALID_ARGUMENT);
    const uint32_t words[] = {5, 100, 0};
    ranking.candidates = words;
    ranking.candidate_count = 2;
    CHECK(tester.rank(ranking) == EDGEFM_ERROR_INVALID_ARGUMENT);
    ranking.excluded = words;
    ranking.excluded_words = 3;
    CHECK(tester.rank(ranking) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  }
  SUBCASE("a model without a catalogue") {
    model::FloatModel model = make_model_with_items(1, 1);
    model.catalogue.reset();
    const inference::LoadedModel bare(serialize::pack(model, {}), "bare");
    CHECK(RankTester(bare).rank(ranking) == EDGEFM_ERROR_NOT_IN_MODEL);
  }
}

TEST_CASE("score overflow is an error in full and in partial tiles") {
  for (const uint32_t index : {20, 99}) {
    model::FloatModel model = make_model_with_items(100, 100);
    model.catalogue->rows.values[index] = 1e17F;
    const float value = 1e30F;
    for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
      RankTester tester(isa_model);
      REQUIRE(tester.prepare({kUser, &value, kUserField, 1}) == EDGEFM_OK);
      edgefm_ranked best{};
      edgefm_ranking ranking{};
      ranking.best = &best;
      ranking.capacity = 1;
      CHECK(tester.rank(ranking) == EDGEFM_ERROR_OVERFLOW);
    }
  }
}

TEST_CASE("a corrupt catalogue is rejected, or ranks without out-of-bounds access") {
  Random random(3);
  model::FloatModel model = make_random_deepfm({2, 3}, 2, {2}, random);
  model.catalogue = make_model_with_items(3, 3).catalogue;
  SUBCASE("with a first layer") {}
  SUBCASE("with two stages") {
    model.catalogue->shortlist_length = 3;
    model.catalogue->mlp_intercepts = {0, 0, 0};
  }
  SUBCASE("with shared rows") {
    model = make_model_with_items(3, 2);
    model.catalogue->shares_rows = true;
  }
  SUBCASE("with score bounds") {
    model = make_model_with_items(3, 3);
    model.catalogue->sample_contexts.add_row(kContext);
    model.catalogue->forces_bounds = true;
  }
  model.catalogue->ids = {"b", "a", "c"};
  const serialize::Image image = serialize::pack(model, {});
  const auto* start = reinterpret_cast<const uint8_t*>(format::GetModel(image.data())->catalogue());
  uint32_t rejected_count = 0;
  for (auto at = static_cast<size_t>(start - image.data()); at < image.size; ++at) {
    AlignedBytes bytes(image.size);
    std::memcpy(bytes.data(), image.data(), image.size);
    bytes.data()[at] ^= 0x14;
    edgefm_model damaged;
    if (edgefm_open_verified(&damaged, bytes.data(), bytes.size()) != EDGEFM_OK) {
      ++rejected_count;
      continue;
    }
    RankTester tester(inference::LoadedModel(image, "model"));
    tester.model = &damaged;
    edgefm_ranked best[3];
    edgefm_ranking ranking{};
    ranking.best = best;
    ranking.capacity = 3;
    if (tester.prepare(kContext) == EDGEFM_OK && tester.rank(ranking) == EDGEFM_OK) {
      CHECK(ranking.count <= 3);
    }
    uint32_t index = 0;
    if (edgefm_find_item_by_name(&damaged, "c", &index) == EDGEFM_OK) CHECK(index < 3);
  }
  CHECK(rejected_count > 50);
}

}  // namespace edgefm::testing
