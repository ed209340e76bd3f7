#include <doctest/doctest.h>

#include <algorithm>
#include <array>

#include "convert/trim.h"
#include "evaluate/metrics.h"
#include "inference/new_user.h"
#include "model/reference_scorer.h"
#include "synthetic_ratings.h"
#include "trainers/rfgf/factorization.h"

namespace edgefm::testing {
namespace {

double compute_raw_rating(const model::FloatModel& model, uint32_t user, uint32_t item) {
  const std::array<uint32_t, 2> ids{user, item};
  return model::compute_reference_raw(model, {ids.data(), nullptr, nullptr, 2});
}

inference::NewUser make_new_user(const model::FloatModel& model) {
  return inference::NewUser({serialize::pack(model, {}), "model"});
}

TEST_CASE("an epoch follows the update rules") {
  // Two separate pairs, so that the order of visits cannot matter. Each user has one feature.
  const rfgf::SparseRows ratings = rfgf::group_ratings_by_user({{0, 0, 5}, {1, 1, 1}}, 2, 2);
  const rfgf::SparseRows features = rfgf::group_ratings_by_user({{0, 0, 0.8F}, {1, 1, 1}}, 2, 2);
  rfgf::Factorization trained({{{ratings, {{features, 0.5F, 3}}}, {ratings.transposed(), {}}}},
                              {1, 4, 0.2F, 0.06F, 2, 3, 1});
  double w = trained.vectors(0).row(0)[0], h = trained.vectors(1).row(0)[0];
  double w_bias = 0, h_bias = 0, feedback = 0, feedback_bias = 0;
  for (uint32_t epoch = 0; epoch < 4; ++epoch) {
    trained.run_epoch(epoch);
    const double decay = 1 - epoch / 4.0, rate = 0.2 * decay;
    for (const bool user_pass : {true, false}) {
      const double p = w + 0.8 * feedback;
      const double error = 5 - (3 + w_bias + 0.8 * feedback_bias + h_bias + p * h);
      if (user_pass) {
        const double gamma = 0.5 * decay / (1 + 0.5 * decay);
        feedback = (feedback + gamma * 0.8 * error * h) / (1 + gamma * 3);
        feedback_bias = (feedback_bias + gamma * 0.8 * error) / (1 + gamma * 3);
      }
      w += rate * (error * h - 2.06 * w);
      h += rate * (error * p - 2.06 * h);
      w_bias += rate * (error - 3 * w_bias);
      h_bias += rate * (error - 3 * h_bias);
    }
    CHECK(trained.vectors(0).row(0)[0] / (w + 0.8 * feedback) == doctest::Approx(1));
    CHECK(trained.vectors(1).row(0)[0] / h == doctest::Approx(1));
    CHECK(trained.vectors(0).row(0)[1] == doctest::Approx(w_bias + 0.8 * feedback_bias));
    CHECK(trained.vectors(1).row(0)[1] == doctest::Approx(h_bias));
  }
}

TEST_CASE("training predicts held-out synthetic ratings") {
  const SyntheticRatings data;
  for (const auto& [factors, rated_set] : {std::pair(6U, false), {16U, true}, {32U, false}}) {
    rfgf::RfgfOptions options = make_small_options();
    options.factors = factors;
    options.rated_set = rated_set;
    const model::FloatModel model = rfgf::train_rfgf_on_files(data.files(), options);
    evaluate::RegressionMetrics metrics;
    for (uint32_t user = 0; user < SyntheticRatings::kUsers; ++user) {
      for (uint32_t item = 0; item < SyntheticRatings::kItems; ++item) {
        if (!SyntheticRatings::held_out(user, item)) continue;
        metrics.add(static_cast<float>(compute_raw_rating(model, user, item)),
                    static_cast<float>(SyntheticRatings::true_rating(user, item)));
      }
    }
    CHECK(metrics.rmse() < 0.25);  // the mean alone gives 1.03
  }
}

TEST_CASE("the model's bytes depend on the seed but not on the thread count") {
  const SyntheticRatings data;
  rfgf::RfgfOptions options = make_small_options(2);
  options.threads = 1;
  const std::string first = serialize_model(rfgf::train_rfgf_on_files(data.files(), options));
  options.threads = 3;
  CHECK(serialize_model(rfgf::train_rfgf_on_files(data.files(), options)) == first);
  options.seed = 2;
  CHECK(serialize_model(rfgf::train_rfgf_on_files(data.files(), options)) != first);
}

TEST_CASE("ratings on another scale give the same model, on that scale") {
  const SyntheticRatings data;
  rfgf::RfgfData<std::string> files = data.files();
  const model::FloatModel stars = rfgf::train_rfgf_on_files(files, make_small_options());
  files.ratings = data.dir.write("percent.csv", SyntheticRatings::ratings("{},{},{}\n", 20));
  const model::FloatModel percent = rfgf::train_rfgf_on_files(files, make_small_options());
  CHECK(compute_raw_rating(percent, 3, 8) ==
        doctest::Approx(20 * compute_raw_rating(stars, 3, 8)).epsilon(1e-4));
  inference::NewUser first = make_new_user(stars);
  inference::NewUser second = make_new_user(percent);
  first.add_rating("4", 4.5F);
  second.add_rating("4", 90);
  CHECK(second.predict({"7"})[0] == doctest::Approx(20 * first.predict({"7"})[0]).epsilon(1e-4));
}

TEST_CASE("a new user is learned from traits, and from ratings") {
  const SyntheticRatings data;
  const model::FloatModel model = rfgf::train_rfgf_on_files(data.files(), make_small_options());
  const auto compute_action_preference = [](const inference::NewUser& user) {
    const std::vector<float> scores = user.predict({"20", "21"});
    return scores[0] - scores[1];
  };
  inference::NewUser pilot = make_new_user(model);
  inference::NewUser poet = make_new_user(model);
  CHECK(poet.predict({"20"})[0] ==
        doctest::Approx(compute_raw_rating(model, SyntheticRatings::kUsers, 20)));
  pilot.add_trait("occupation", "pilot");
  poet.add_trait("occupation", "poet");
  CHECK(compute_action_preference(pilot) > compute_action_preference(poet) + 0.1);
  for (int item = 0; item < 8; ++item) poet.add_rating(std::to_string(item), item % 2 == 0 ? 4 : 2);
  CHECK(compute_action_preference(poet) > 1.5);
  CHECK_FALSE(poet.add_rating("999", 3));
  CHECK(poet.rating_count() == 8);
}

TEST_CASE("trimming preserves the scores and explanations of the remaining items") {
  const SyntheticRatings data;
  model::FloatModel model = rfgf::train_rfgf_on_files(data.files(), make_small_options(3));
  const auto rated = [&] {
    inference::NewUser user = make_new_user(model);
    user.add_trait("age", "30");
    REQUIRE(user.add_rating("41", 4));
    return user;
  };
  const std::string explanation = inference::format_explanation(rated().explain("9"));
  const std::vector<float> scores = rated().predict({"9", "17", "none"});
  size_t size = serialize_model(model).size();
  const auto shrank = [&] {
    const size_t before = std::exchange(size, serialize_model(model).size());
    return size < before;
  };

  const auto keep = [&](const char* list) {
    convert::keep_items(model, convert::read_item_list(data.dir.write("list", list)));
  };
  CHECK_THROWS_WITH(keep("9\n77\n"), doctest::Contains("the model has no item \"77\""));
  keep("41\n9\n17.0\n9\n");
  CHECK(model.fields[1].encoder.integers.size() == 3);
  convert::drop_training_users(model);
  CHECK(model.fields[0].size == 1);
  CHECK(inference::format_explanation(rated().explain("9")) == explanation);
  CHECK(shrank());
  convert::drop_explanations(model);
  CHECK(rated().predict({"9", "17", "none"}) == scores);
  CHECK_THROWS_AS(rated().explain("9"), Error);
  CHECK(shrank());
  convert::drop_recommender(model);
  CHECK_THROWS_AS(rated(), Error);
}

}  // namespace
}  // namespace edgefm::testing
