#include <algorithm>
#include <cmath>
#include <string>

#include "fixture.h"

namespace edgefm::testing {
namespace {

TEST_CASE("traits are found by text and by range") {
  const RecommenderFixture fixture;
  uint32_t trait = 99;
  const auto by_age = [&](float age) {
    REQUIRE(edgefm_find_trait_by_number(fixture.model(), "age", age, &trait) == EDGEFM_OK);
    edgefm_trait_info info{};
    REQUIRE(edgefm_get_trait(fixture.model(), EDGEFM_USER, trait, &info) == EDGEFM_OK);
    return std::string(info.attribute) + " " + info.value;
  };
  CHECK(by_age(-5) == "age under 18");
  CHECK(by_age(18) == "age 18 to <35");
  CHECK(by_age(34.9F) == "age 18 to <35");
  CHECK(by_age(35) == "age 35 or more");
  CHECK(edgefm_find_trait(fixture.model(), "gender", "F", &trait) == EDGEFM_OK);
  CHECK(trait == 3);
  CHECK(edgefm_find_trait(fixture.model(), "gender", "f", &trait) == EDGEFM_ERROR_UNKNOWN_VALUE);
  CHECK(edgefm_find_trait(fixture.model(), "genre", "War", &trait) == EDGEFM_ERROR_UNKNOWN_FIELD);
  CHECK(edgefm_find_trait(fixture.model(), "age", "20", &trait) == EDGEFM_ERROR_WRONG_TYPE);
  CHECK(edgefm_find_trait_by_number(fixture.model(), "age", NAN, &trait) ==
        EDGEFM_ERROR_NOT_FINITE);
}

TEST_CASE("a new item scores as the unknown item plus its weighted traits") {
  for (const format::Precision precision : kPrecisions) {
    RecommenderFixture fixture(8, precision);
    std::array<uint32_t, 2> traits{};
    REQUIRE(edgefm_find_item_trait(fixture.model(), "genre", "War", traits.data()) == EDGEFM_OK);
    REQUIRE(edgefm_find_item_trait(fixture.model(), "genre", "Comedy", &traits[1]) == EDGEFM_OK);
    std::vector<float>& user = fixture.user;
    std::ranges::fill(user, NAN);
    REQUIRE(edgefm_get_user_vector(fixture.model(), 3, user.data(), user.size()) == EDGEFM_OK);
    const edgefm_profile item{traits.data(), 2};
    float score = 0;
    const auto score_item = [&] {
      return edgefm_score_new_item_raw(fixture.model(), user.data(), user.size(), &item, &score);
    };
    REQUIRE(score_item() == EDGEFM_OK);

    const std::vector<double> user_row = fixture.row(EDGEFM_USER, 3);
    const std::vector<double> unknown_row = fixture.row(EDGEFM_ITEM, kItems);
    const model::Matrix& vectors = fixture.recommender_data().sides[EDGEFM_ITEM].trait_vectors;
    double expected = fixture.weights.bias + user_row[8];
    for (size_t i = 0; i <= 8; ++i) {
      const double element =
          unknown_row[i] + (vectors.row(4)[i] + vectors.row(1)[i]) / std::sqrt(2);
      expected += element * (i < 8 ? user_row[i] : 1);
    }
    CHECK(score == near(expected));

    traits[1] = 5;
    CHECK(score_item() == EDGEFM_ERROR_UNKNOWN_ID);
    CHECK(edgefm_find_item_trait(fixture.model(), "gender", "F", traits.data()) ==
          EDGEFM_ERROR_UNKNOWN_FIELD);
    CHECK(edgefm_find_item_trait_by_number(fixture.model(), "genre", 1, traits.data()) ==
          EDGEFM_ERROR_WRONG_TYPE);
    CHECK(edgefm_get_user_vector(fixture.model(), 3, user.data(), 8) ==
          EDGEFM_ERROR_BUFFER_TOO_SMALL);
  }
}

TEST_CASE("cold start is the prior plus the weighted traits") {
  RecommenderFixture fixture;
  const std::array<uint32_t, 3> traits{4, 1, 3};  // two of one attribute, and not adjacent
  const edgefm_profile profile{traits.data(), 3};
  std::vector<float> cold(fixture.user.size());
  REQUIRE(edgefm_cold_start(fixture.model(), &profile, cold.data(), cold.size()) == EDGEFM_OK);
  const model::Matrix& vectors = fixture.recommender_data().sides[EDGEFM_USER].trait_vectors;
  for (size_t i = 0; i < cold.size(); ++i) {
    CHECK(cold[i] == near(fixture.recommender_data().prior[i] + vectors.row(1)[i] +
                          (vectors.row(3)[i] + vectors.row(4)[i]) / std::sqrt(2)));
  }
  REQUIRE(fixture.solve(&profile) == EDGEFM_OK);
  CHECK(fixture.user == cold);

  const std::array<uint32_t, 3> wrong{1, 1, 5};
  const edgefm_profile repeated{wrong.data(), 2};
  const edgefm_profile unknown{wrong.data() + 2, 1};
  CHECK(fixture.solve(&repeated) == EDGEFM_ERROR_INVALID_ARGUMENT);
  CHECK(fixture.solve(&unknown) == EDGEFM_ERROR_UNKNOWN_ID);
  CHECK(edgefm_cold_start(fixture.model(), nullptr, cold.data(), cold.size() - 1) ==
        EDGEFM_ERROR_BUFFER_TOO_SMALL);
}

// At the minimum of  sum of squared errors + (user - prior)' precision (user - prior),
// the two gradients cancel.
TEST_CASE("fold-in minimizes the ridge loss, and the user's scores match the item rows") {
  for (const format::Precision precision : kPrecisions) {
    for (const uint32_t k : {1U, 5U, 15U, 16U, 32U}) {
      CAPTURE(precision);
      CAPTURE(k);
      RecommenderFixture fixture(k, precision);
      const std::array<uint32_t, 2> traits{0, 3};
      const edgefm_profile profile{traits.data(), 2};
      REQUIRE(fixture.solve(&profile) == EDGEFM_OK);
      const std::vector<float> prior = fixture.user;
      const auto rating = [](uint32_t item) { return static_cast<float>(1 + item * 7 % 5); };
      for (uint32_t item = 0; item < 25; ++item) {
        REQUIRE(fixture.add(item, rating(item)) == EDGEFM_OK);
      }
      REQUIRE(fixture.solve(&profile) == EDGEFM_OK);

      std::vector<double> loss_gradient(k + 1);
      for (uint32_t item = 0; item < 25; ++item) {
        const std::vector<double> row = fixture.row(EDGEFM_ITEM, item);
        double raw = fixture.weights.bias + row[k] + fixture.user[k];
        for (uint32_t i = 0; i < k; ++i) raw += row[i] * fixture.user[i];
        for (uint32_t i = 0; i <= k; ++i)
          loss_gradient[i] += (rating(item) - raw) * (i < k ? row[i] : 1);
        float prediction = 0;
        REQUIRE(edgefm_score_new_user(fixture.model(), fixture.user.data(), k + 1, item,
                                      &prediction) == EDGEFM_OK);
        CHECK(prediction == near(std::fmin(std::fmax(raw, 1), 5)));
      }
      for (uint32_t i = 0; i <= k; ++i) {
        double prior_gradient = 0;
        for (uint32_t j = 0; j <= k; ++j) {
          const uint32_t row = std::max(i, j);
          prior_gradient +=
              fixture.recommender_data().prior_precision[row * (row + 1) / 2 + std::min(i, j)] *
              (fixture.user[j] - prior[j]);
        }
        CHECK(prior_gradient == near(loss_gradient[i]));
      }
    }
  }
}

TEST_CASE("a copied fold-in state gives the same result as the original") {
  RecommenderFixture first;
  RecommenderFixture second;
  REQUIRE(first.add(3, 5) == EDGEFM_OK);
  std::memcpy(second.state.data(), first.state.data(), first.state.size());
  for (RecommenderFixture* fixture : {&first, &second}) {
    REQUIRE(fixture->add(4, 1) == EDGEFM_OK);
    REQUIRE(fixture->solve() == EDGEFM_OK);
  }
  CHECK(first.user == second.user);
  uint32_t count = 0;
  CHECK(edgefm_fold_in_count(second.model(), second.state.data(), second.state.size(), &count) ==
        EDGEFM_OK);
  CHECK(count == 2);
}

TEST_CASE("a corrupt state, or another model's, is rejected") {
  RecommenderFixture fixture(3);
  REQUIRE(fixture.add(3, 5) == EDGEFM_OK);
  uint32_t count = 0;
  const auto check = [&](const RecommenderFixture& reader, size_t size) {
    return edgefm_fold_in_count(reader.model(), fixture.state.data(), size, &count);
  };
  const size_t size = fixture.state.size();
  for (size_t bit = 0; bit < 8 * size; ++bit) {
    fixture.state.data()[bit / 8] ^= 1U << (bit % 8);
    CHECK(fixture.solve() == EDGEFM_ERROR_BAD_STATE);
    CHECK(fixture.add(1, 1) == EDGEFM_ERROR_BAD_STATE);
    fixture.state.data()[bit / 8] ^= 1U << (bit % 8);
  }
  for (size_t cut = 0; cut < size; ++cut) CHECK(check(fixture, cut) == EDGEFM_ERROR_BAD_STATE);
  CHECK(check(fixture, size) == EDGEFM_OK);
  CHECK(check(RecommenderFixture(3, format::Precision::F32, 2), size) == EDGEFM_ERROR_OTHER_MODEL);
  CHECK(check(RecommenderFixture(3, format::Precision::Int8), size) == EDGEFM_ERROR_OTHER_MODEL);
  CHECK(check(RecommenderFixture(16), size) == EDGEFM_ERROR_OTHER_MODEL);
  for (const int blank : {0x00, 0xFF}) {  // cleared RAM and erased flash
    std::memset(fixture.state.data(), blank, size);
    CHECK(check(fixture, size) == EDGEFM_ERROR_BAD_STATE);
  }
}

TEST_CASE("a failed call leaves the fold-in state unchanged") {
  RecommenderFixture fixture;
  REQUIRE(fixture.add(0, 2) == EDGEFM_OK);
  uint8_t* state = fixture.state.data();
  const std::vector<uint8_t> before(state, state + fixture.state.size());
  CHECK(fixture.add(kItems, 3) == EDGEFM_ERROR_UNKNOWN_ID);
  CHECK(fixture.add(kItems + 1, 3) == EDGEFM_ERROR_UNKNOWN_ID);
  CHECK(fixture.add(1, NAN) == EDGEFM_ERROR_NOT_FINITE);
  CHECK(fixture.add(1, 0.5F) == EDGEFM_ERROR_INVALID_ARGUMENT);
  CHECK(fixture.add(1, 80) == EDGEFM_ERROR_INVALID_ARGUMENT);
  CHECK(edgefm_fold_in_begin(fixture.model(), state, before.size() - 1) ==
        EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(edgefm_fold_in_begin(fixture.model(), state + 4, before.size()) == EDGEFM_ERROR_MISALIGNED);
  CHECK(edgefm_fold_in_solve(fixture.model(), state, before.size(), nullptr, fixture.scratch.data(),
                             fixture.scratch.size() - 1, fixture.user.data(),
                             fixture.user.size()) == EDGEFM_ERROR_SCRATCH_TOO_SMALL);
  CHECK(std::memcmp(state, before.data(), before.size()) == 0);
}

}  // namespace
}  // namespace edgefm::testing
