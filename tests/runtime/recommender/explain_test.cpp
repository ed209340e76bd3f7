#include <cmath>

#include "fixture.h"
#include "model/reference_scorer.h"

namespace edgefm::testing {
namespace {

std::vector<edgefm_term> compute_terms(RecommenderFixture& fixture, uint32_t user, uint32_t item) {
  std::vector<edgefm_term> terms(16);
  edgefm_explanation explanation{terms.data(), 16, 0};
  REQUIRE(edgefm_explain(fixture.model(), user, item, fixture.scratch.data(),
                         fixture.scratch.size(), &explanation) == EDGEFM_OK);
  terms.resize(explanation.count);
  return terms;
}

double sum_terms(const std::vector<edgefm_term>& terms) {
  double sum = 0;
  for (const edgefm_term& term : terms) sum += term.value;
  return sum;
}

TEST_CASE("the terms of a worked example") {
  model::FloatModel model = make_random_recommender(1, 1, 1, 1);
  const auto set = [&](uint32_t side, std::vector<float> row, std::vector<float> feedback,
                       std::vector<uint32_t> held) {
    model.tables[model.fields[side].factors.value()].values[0] = row[0];
    model.tables[model.fields[side].linear.value()].values[0] = row[1];
    model::RecommenderSide& recommender_data = model.recommender.value().sides[side];
    std::copy(feedback.begin(), feedback.end(), recommender_data.feedback.row(0));
    recommender_data.trait_vectors.values = {1, 0.25F, 1, 0.25F, 1, 0.25F, 1, 0.25F, 1, 0.25F};
    recommender_data.features.held[0] = std::move(held);
  };
  set(EDGEFM_USER, {5, 1}, {2, 0.5F}, {3});         // shared (3, 0.75), own (2, 0.25)
  set(EDGEFM_ITEM, {7, 2}, {2, -1}, {0, 1, 2, 4});  // shared (4, -0.5), own (3, 2.5)
  RecommenderFixture fixture(model, format::Precision::F32);

  // The user's shared part is multiplied by 3 + 4 / 2, and the item's by 2 + 3 / 2.
  const std::vector<edgefm_term> expected{{EDGEFM_TERM_MEAN, 0, 0, 3.5F},
                                          {EDGEFM_TERM_LATENT, 0, 0, 6},
                                          {EDGEFM_TERM_BIAS, EDGEFM_USER, 0, 0.25F},
                                          {EDGEFM_TERM_NEIGHBOURS, EDGEFM_USER, 0, 10.5F},
                                          {EDGEFM_TERM_TRAIT, EDGEFM_USER, 3, 5.25F},
                                          {EDGEFM_TERM_BIAS, EDGEFM_ITEM, 0, 2.5F},
                                          {EDGEFM_TERM_NEIGHBOURS, EDGEFM_ITEM, 0, 6},
                                          {EDGEFM_TERM_TRAIT, EDGEFM_ITEM, 0, 1.875F},
                                          {EDGEFM_TERM_TRAIT, EDGEFM_ITEM, 1, 1.875F},
                                          {EDGEFM_TERM_TRAIT, EDGEFM_ITEM, 2, 1.875F},
                                          {EDGEFM_TERM_TRAIT, EDGEFM_ITEM, 4, 1.875F}};
  const std::vector<edgefm_term> terms = compute_terms(fixture, 0, 0);
  REQUIRE(terms.size() == expected.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    CHECK(terms[i].kind == expected[i].kind);
    CHECK(terms[i].side == expected[i].side);
    CHECK(terms[i].trait == expected[i].trait);
    CHECK(terms[i].value == near(expected[i].value));
  }
}

TEST_CASE("terms add up to the score in every precision") {
  for (const format::Precision precision : kPrecisions) {
    for (const uint32_t k : {1U, 7U, 32U}) {
      CAPTURE(precision);
      CAPTURE(k);
      RecommenderFixture fixture(k, precision);
      inference::BatchScorer scorer(fixture.loaded);
      for (uint32_t item = 0; item < kItems + 2; ++item) {  // unknown ids too
        const std::array<uint32_t, 2> ids{item % (kUsers + 2), item};
        const edgefm_row row{ids.data(), nullptr, nullptr, 2};
        const double sum = sum_terms(compute_terms(fixture, ids[0], ids[1]));
        CHECK(sum == near(model::compute_reference_raw(fixture.weights, row)));
        float raw = 0;
        scorer.score(&row, 1, inference::Output::kRaw, &raw);
        CHECK(std::abs(sum - raw) < 2e-3);
      }
    }
  }
}

TEST_CASE("a new user's terms add up to their score") {
  RecommenderFixture fixture(7, format::Precision::Int8);
  const std::array<uint32_t, 2> traits{4, 2};
  const edgefm_profile profile{traits.data(), 2};
  REQUIRE(fixture.add(1, 5) == EDGEFM_OK);
  REQUIRE(fixture.solve(&profile) == EDGEFM_OK);
  std::vector<edgefm_term> terms;
  edgefm_explanation explanation{};
  const auto explain = [&] {
    return edgefm_explain_new_user(fixture.model(), fixture.user.data(), fixture.user.size(),
                                   &profile, 9, fixture.scratch.data(), fixture.scratch.size(),
                                   &explanation);
  };
  REQUIRE(explain() == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(explanation.count ==
        8 + fixture.recommender_data().sides[EDGEFM_ITEM].features.held[9].size());
  terms.resize(explanation.count);
  explanation = {terms.data(), explanation.count, 0};
  REQUIRE(explain() == EDGEFM_OK);
  float raw = 0;
  REQUIRE(edgefm_score_new_user_raw(fixture.model(), fixture.user.data(), fixture.user.size(), 9,
                                    &raw) == EDGEFM_OK);
  CHECK(sum_terms(terms) == near(raw));
  CHECK(terms[4].trait == 4);
}

}  // namespace
}  // namespace edgefm::testing
