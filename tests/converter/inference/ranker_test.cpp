#include "inference/ranker.h"

#include <doctest/doctest.h>

#include <cmath>

#include "serialize/pack.h"
#include "support/random_model.h"

namespace edgefm::testing {

TEST_CASE("contexts that share a large catalogue's slices get their own results") {
  constexpr uint32_t kUserCount = 21;  // a whole group, and part of another
  constexpr uint32_t kItemCount = 3300;
  constexpr uint32_t kTopCount = 5;
  Random random(1);
  model::FloatModel model =
      make_random_fm({kUserCount, kItemCount}, 128, format::IdSpace::PerField, random);
  model::Catalogue& items = model.catalogue.emplace();
  for (uint32_t item = 0; item < kItemCount; ++item) {
    items.ids.push_back(std::to_string(item));
    items.rows.add_entry(1, item, 1);
    items.rows.end_row();
  }
  const inference::LoadedModel loaded(serialize::pack(model, {}), "model");
  inference::Ranker ranker(loaded);

  model::RowBatch users;
  for (uint32_t user = 0; user < kUserCount; ++user) {
    users.add_entry(0, user, 1);
    users.end_row();
  }
  using Results = std::vector<std::pair<uint32_t, float>>;
  const auto copy_results = [](std::span<const edgefm_ranked> best) {
    Results results;
    for (const edgefm_ranked& item : best) results.emplace_back(item.index, item.score);
    return results;
  };
  std::vector<uint32_t> best_indices(kUserCount);
  std::vector<inference::RankedContext> contexts;
  std::vector<Results> expected;
  for (uint32_t user = 0; user < kUserCount; ++user) {
    best_indices[user] = ranker.rank(users[user], 1)[0].index;
    const std::span<const uint32_t> excluded(&best_indices[user], user % 2);
    contexts.emplace_back(users[user], excluded);
    expected.push_back(copy_results(
        ranker.rank(users[user], kTopCount, inference::Output::kPrediction, excluded)));
  }

  std::vector<Results> actual;
  const auto rank_each = [&] {
    ranker.rank_each(contexts, kTopCount, inference::Output::kPrediction,
                     [&](auto best) { actual.push_back(copy_results(best)); });
  };
  SUBCASE("all contexts are valid") { rank_each(); }
  SUBCASE("those before a refused context are visited") {
    users.values[18] = NAN;
    CHECK_THROWS_AS(rank_each(), Error);
    expected.resize(18);
  }
  CHECK(actual == expected);
}

}  // namespace edgefm::testing
