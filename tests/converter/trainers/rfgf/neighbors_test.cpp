#include "trainers/rfgf/neighbors.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "support/random_model.h"

namespace edgefm::testing {
namespace {

struct Expected {
  uint32_t neighbor;
  double squared_distance;
  double jaccard;
  double feature;  // 0 throughout a row means that the row is empty
};

void check_side(const rfgf::SparseRows& rows, const std::vector<std::vector<Expected>>& expected) {
  const auto found = rfgf::find_neighbors(rows, rows.transposed(), {2, 0, 0, 1});
  const rfgf::SparseRows features = rfgf::compute_explicit_features(rows, found);
  for (size_t id = 0; id < expected.size(); ++id) {
    CAPTURE(id);
    REQUIRE(found[id].size() == expected[id].size());
    REQUIRE(features[id].size() == (expected[id][0].feature == 0 ? 0 : expected[id].size()));
    for (size_t t = 0; t < found[id].size(); ++t) {
      const Expected& expected_neighbor = expected[id][t];
      CHECK(found[id][t].user == expected_neighbor.neighbor);
      CHECK(std::abs(found[id][t].squared_distance - expected_neighbor.squared_distance) < 1e-4);
      CHECK(std::abs(found[id][t].jaccard - expected_neighbor.jaccard) < 1e-4);
      if (features[id].empty()) continue;
      CHECK(features[id].begin()[t].column == expected_neighbor.neighbor);
      CHECK(std::abs(features[id].begin()[t].value - expected_neighbor.feature) < 1e-4);
    }
  }
}

// It has a tie, too few candidates, zero variance and negative weights.
TEST_CASE("neighbors and explicit features match precomputed values") {
  // clang-format off
  const rfgf::SparseRows by_user = rfgf::group_ratings_by_user({{0, 0, 4}, {0, 1, 3}, {0, 3, 4}, {0, 4, 3},
                                              {1, 0, 4}, {1, 1, 3},
                                              {2, 3, 4}, {2, 4, 3},
                                              {3, 1, 1}, {3, 2, 5}, {3, 4, 2},
                                              {4, 2, 2}, {4, 5, 4}}, 5, 6);
  // clang-format on
  check_side(by_user, {{{1, 0.5858, 0.5, 0.7071}, {2, 0.5858, 0.5, 0.7071}},
                       {{0, 0.5858, 0.5, 0.9210}, {3, 1.7809, 0.25, -0.3896}},
                       {{0, 0.5858, 0.5, 0.9487}, {3, 1.5618, 0.25, -0.3162}},
                       {{4, 1.1835, 0.25, 0.0116}, {0, 1.5352, 0.4, 0.9999}},
                       {{3, 1.1835, 0.25, 1}}});
  check_side(by_user.transposed(), {{{1, 0.0533, 2.0 / 3, 1}, {3, 1, 1.0 / 3, 0}},
                                    {{0, 0.0533, 2.0 / 3, 0.9992}, {4, 0.9239, 0.5, -0.0408}},
                                    {{4, 1.2082, 0.25, -0.0905}, {5, 1.2572, 0.5, 0.9959}},
                                    {{4, 0.1909, 2.0 / 3, 1}, {0, 1, 1.0 / 3, 0}},
                                    {{3, 0.1909, 2.0 / 3, 0.9884}, {1, 0.9239, 0.5, -0.1521}},
                                    {{2, 1.2572, 0.5, 0}}});
}

// From one rating a user to nearly every item, so that both ways of comparing rows are taken.
rfgf::SparseRows generate_skewed_ratings(uint32_t users, uint32_t items) {
  testing::Random random(3);
  std::vector<rfgf::Rating> ratings;
  for (uint32_t user = 0; user < users; ++user) {
    const uint32_t count = user % 10 == 0 ? 3 * items : 1 + random.below(user % 3 == 0 ? 2 : 30);
    for (uint32_t i = 0; i < count; ++i) {
      ratings.push_back({user, random.below(items), static_cast<float>(1 + random.below(5))});
    }
  }
  return rfgf::group_ratings_by_user(ratings, users, items);
}

TEST_CASE("the search matches a brute-force comparison of dense rows") {
  const rfgf::SparseRows rows = generate_skewed_ratings(150, 90);
  model::Matrix dense(150, 90);
  for (uint32_t user = 0; user < dense.rows; ++user) {
    for (const auto& [item, rating] : rows[user]) dense.row(user)[item] = rating;
  }
  const auto found = rfgf::find_neighbors(rows, rows.transposed(), {6, 0, 0, 3});
  for (uint32_t user = 0; user < dense.rows; ++user) {
    std::set<std::tuple<int64_t, uint32_t, uint32_t, double>> all;
    for (uint32_t other = 0; other < dense.rows; ++other) {
      double product = 0, ours = 0, theirs = 0, sum = 0;
      uint32_t shared = 0;
      for (uint32_t item = 0; item < dense.cols; ++item) {
        const double a = dense.row(user)[item], b = dense.row(other)[item];
        product += a * b;
        ours += a * a;
        theirs += b * b;
        shared += a * b > 0 ? 1 : 0;
        sum += a > 0 ? b : 0;
      }
      if (other == user || shared == 0) continue;
      all.emplace(std::llround(2e9 * (1 - product / std::sqrt(ours * theirs))), other, shared, sum);
    }
    REQUIRE(found[user].size() == std::min<size_t>(all.size(), 6));
    auto next = all.begin();
    for (const rfgf::Neighbor& nearest : found[user]) {
      CHECK(*next++ == std::tuple(std::llround(nearest.squared_distance * 1e9), nearest.user,
                                  nearest.shared_items, nearest.shared_sum));
    }
  }
}

TEST_CASE("a sampled search has high recall and is independent of the thread count") {
  const rfgf::SparseRows rows = generate_skewed_ratings(300, 60);
  const rfgf::SparseRows columns = rows.transposed();
  const auto exact = rfgf::find_neighbors(rows, columns, {8, 0, 0, 1});
  const auto capped = rfgf::find_neighbors(rows, columns, {8, 48, 5, 1});
  const auto threaded = rfgf::find_neighbors(rows, columns, {8, 48, 5, 4});
  size_t kept = 0;
  for (size_t user = 0; user < exact.size(); ++user) {
    REQUIRE(capped[user].size() == 8);
    for (size_t t = 0; t < 8; ++t) {
      CHECK(capped[user][t].user == threaded[user][t].user);
      for (const rfgf::Neighbor& nearest : exact[user]) {
        if (nearest.user != capped[user][t].user) continue;
        ++kept;
        CHECK(nearest.squared_distance == capped[user][t].squared_distance);
      }
    }
  }
  CHECK(kept > 300 * 8 * 0.7);
  CHECK(kept < 300 * 8);
}

}  // namespace
}  // namespace edgefm::testing
