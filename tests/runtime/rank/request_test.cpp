// Reusing an edgefm_ranking for another request, and shortlists.
#include <array>

#include "rank_tester.h"

namespace edgefm::testing {
namespace {

// A request with a mask and a shortlist, over 70 items.
struct RequestFixture {
  static constexpr uint32_t kItemCount = 70;

  RequestFixture() {
    ranking.best = best.data();
    ranking.capacity = 4;
    ranking.excluded = mask.data();
    ranking.excluded_words = mask.size();
    for (uint32_t i = 0; i < shortlist.size(); ++i) shortlist[i] = 2 * i;
    edgefm_set_shortlist(&ranking, shortlist.data(), shortlist.size());
    prepare_user(0);
  }

  static serialize::Image pack_model() {
    Random random(4);
    model::FloatModel model = make_random_fm({3, kItemCount}, 4, format::IdSpace::PerField, random);
    set_field_items(model, 1);
    return serialize::pack(model, {});
  }

  void prepare_user(uint32_t id) {
    const uint16_t field = 0;
    REQUIRE(tester.prepare({&id, nullptr, &field, 1}) == EDGEFM_OK);
  }

  edgefm_status finish_scan() {
    edgefm_status status = EDGEFM_OK;
    do {
      status = tester.slice(8, ranking);
    } while (status == EDGEFM_OK && ranking.done == 0);
    return status;
  }

  static RankTester::Top list_results(const edgefm_ranking& finished) {
    RankTester::Top results;
    for (uint32_t i = 0; i < finished.count; ++i) {
      results.emplace_back(finished.best[i].index, finished.best[i].score);
    }
    return results;
  }

  RankTester::Top rank_in_one_call() {
    std::array<edgefm_ranked, 5> other_best{};
    edgefm_ranking copy = ranking;
    copy.best = other_best.data();
    REQUIRE(tester.rank(copy) == EDGEFM_OK);
    return list_results(copy);
  }

  // Each subcase changes one part of the request, in the same memory.
  void change_request(uint32_t best_index) {
    SUBCASE("context") { prepare_user(1); }
    SUBCASE("mask") { mask[best_index / 32] |= 1U << (best_index % 32); }
    SUBCASE("shortlist") { shortlist[best_index / 2] = 1; }
    SUBCASE("shortlist length") { ranking.candidate_count = 2; }
    SUBCASE("capacity") { ranking.capacity = 5; }
    SUBCASE("raw") { ranking.raw = 1; }
  }

  inference::LoadedModel model{pack_model(), "model"};
  RankTester tester{model};
  std::array<edgefm_ranked, 5> best{};
  std::array<uint32_t, EDGEFM_MASK_WORDS(kItemCount)> mask{};
  std::array<uint32_t, 30> shortlist{};
  edgefm_ranking ranking{};
};

TEST_CASE_FIXTURE(RequestFixture, "a finished scan restarts for another request") {
  REQUIRE(finish_scan() == EDGEFM_OK);
  const RankTester::Top first = list_results(ranking);
  CHECK(tester.slice(1, ranking) == EDGEFM_OK);
  CHECK(ranking.done == 1);
  CHECK(list_results(ranking) == first);

  change_request(first[0].first);
  REQUIRE(finish_scan() == EDGEFM_OK);
  CHECK(list_results(ranking) != first);
  CHECK(list_results(ranking) == rank_in_one_call());
}

TEST_CASE_FIXTURE(RequestFixture, "a request that changes during a scan fails, then restarts") {
  const uint32_t best_index = rank_in_one_call()[0].first;
  REQUIRE(tester.slice(1, ranking) == EDGEFM_OK);
  change_request(best_index);
  CHECK(finish_scan() == EDGEFM_ERROR_BAD_STATE);
  CHECK(ranking.count == 0);
  REQUIRE(finish_scan() == EDGEFM_OK);
  CHECK(list_results(ranking) == rank_in_one_call());
}

TEST_CASE_FIXTURE(RequestFixture, "a slice after edgefm_rank does not return its results") {
  REQUIRE(tester.rank(ranking) == EDGEFM_OK);
  prepare_user(2);
  REQUIRE(finish_scan() == EDGEFM_OK);
  CHECK(list_results(ranking) == rank_in_one_call());
}

TEST_CASE_FIXTURE(RequestFixture, "a failed slice discards an earlier request's results") {
  REQUIRE(finish_scan() == EDGEFM_OK);
  REQUIRE(tester.prepare({nullptr, nullptr, nullptr, 1}) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(tester.slice(8, ranking) == EDGEFM_ERROR_BAD_STATE);
  CHECK(ranking.count + ranking.done == 0);
}

TEST_CASE_FIXTURE(RequestFixture, "an empty shortlist ranks no item, and NULL candidates all") {
  edgefm_set_shortlist(&ranking, nullptr, 0);
  CHECK(rank_in_one_call().empty());
  REQUIRE(finish_scan() == EDGEFM_OK);
  CHECK(ranking.count == 0);

  ranking.candidates = nullptr;
  REQUIRE(finish_scan() == EDGEFM_OK);
  CHECK(ranking.position == kItemCount);

  edgefm_set_shortlist(&ranking, nullptr, 3);
  CHECK(tester.rank(ranking) == EDGEFM_ERROR_NULL_ARGUMENT);
}

}  // namespace
}  // namespace edgefm::testing
