#include <cmath>

#include "fixture.h"
#include "format.h"

namespace edgefm::testing {
namespace {

TEST_CASE("the section survives packing and unpacking") {
  const model::FloatModel source = make_random_recommender(kUsers, kItems, 5, 1);
  const model::Recommender& expected_section = source.recommender.value();
  for (const format::Precision precision : kPrecisions) {
    const RecommenderFixture fixture(source, precision);
    CHECK(fixture.recommender_data().prior == expected_section.prior);
    CHECK(fixture.recommender_data().prior_precision == expected_section.prior_precision);
    for (size_t side = 0; side < 2; ++side) {
      const model::RecommenderSide& read = fixture.recommender_data().sides[side];
      CHECK(read.features.held == expected_section.sides[side].features.held);
      for (size_t i = 0; i < read.feedback.values.size(); ++i) {
        CHECK(std::abs(read.feedback.values[i] - expected_section.sides[side].feedback.values[i]) <
              2e-3);
      }
    }
  }
  const RecommenderFixture fixture(source, format::Precision::F32);
  const model::SideFeatures& users = fixture.recommender_data().sides[EDGEFM_USER].features;
  CHECK(users.attributes.at(0).numeric);
  CHECK(users.attributes.at(1).name == "gender");
  CHECK(users.traits.at(2).low == 35);
  CHECK(users.traits.at(4).value == "M");
}

TEST_CASE("a missing section is reported, and an inconsistent one fails to pack") {
  model::FloatModel model = make_random_recommender(kUsers, kItems, 5, 1);
  model.recommender.value().sides[1].features.held[0] = {5};
  CHECK_THROWS_AS(serialize::pack(model, {}), Error);
  model.recommender.reset();
  const inference::LoadedModel plain(serialize::pack(model, {}), "model");
  edgefm_recommender_info info{};
  CHECK(edgefm_get_recommender_info(plain.get(), &info) == EDGEFM_ERROR_NOT_IN_MODEL);
}

// The sanitizers check the accesses; the counts show that both outcomes of open are covered.
TEST_CASE("a corrupt model that opens causes no out-of-bounds access") {
  RecommenderFixture fixture(make_random_recommender(2, 3, 2, 1), format::Precision::Int8);
  const serialize::Image& image = fixture.loaded.image();
  AlignedBytes bytes(image.size);
  size_t opened = 0;
  size_t rejected_count = 0;
  for (size_t byte_offset = format::kHeaderEnd; byte_offset < image.size; ++byte_offset) {
    for (const unsigned change : {0x01U, 0x04U, 0x80U}) {
      std::memcpy(bytes.data(), image.data(), image.size);
      bytes.data()[byte_offset] ^= change;
      edgefm_model model;
      edgefm_recommender_info info{};
      if (edgefm_open_verified(&model, bytes.data(), bytes.size()) != EDGEFM_OK ||
          edgefm_get_recommender_info(&model, &info) != EDGEFM_OK) {
        ++rejected_count;
        continue;
      }
      ++opened;
      uint8_t* state = fixture.state.data();
      uint8_t* scratch = fixture.scratch.data();
      uint32_t trait = 0;
      static_cast<void>(edgefm_find_trait(&model, "gender", "F", &trait));
      const edgefm_profile profile{&trait, 1};
      static_cast<void>(edgefm_fold_in_begin(&model, state, fixture.state.size()));
      for (uint32_t id = 0; id < 5; ++id) {
        std::array<edgefm_term, 16> terms{};
        edgefm_explanation explanation{terms.data(), 16, 0};
        static_cast<void>(
            edgefm_explain(&model, id, id, scratch, fixture.scratch.size(), &explanation));
        static_cast<void>(edgefm_fold_in_add(&model, state, fixture.state.size(), id, 3));
      }
      if (edgefm_fold_in_solve(&model, state, fixture.state.size(), &profile, scratch,
                               fixture.scratch.size(), fixture.user.data(), 3) == EDGEFM_OK) {
        CHECK(std::isfinite(fixture.user[0]));
      }
    }
  }
  CHECK(opened > 100);
  CHECK(rejected_count > 100);
}

}  // namespace
}  // namespace edgefm::testing
