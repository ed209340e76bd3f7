// Similar items against cosines of the float model's vectors.
#include <numeric>

#include "rank_tester.h"

namespace edgefm::testing {
namespace {

struct SimilarFixture {
  static constexpr uint32_t kItemCount = 70;
  static constexpr uint32_t kQuery = 40;
  static constexpr uint32_t kParallelItem = 55;
  static constexpr uint32_t kZeroItem = 3;

  SimilarFixture() {
    for (uint32_t d = 0; d < factors.cols; ++d) {
      factors.row(kParallelItem)[d] = 0.25F * factors.row(kQuery)[d];
      factors.row(kZeroItem)[d] = 0;
    }
    set_field_items(model, 1);
    model.catalogue->sample_contexts.add_entry(0, 0, 1);
    model.catalogue->sample_contexts.end_row();
    model.catalogue->forces_bounds = true;
    ranking.best = best;
    ranking.capacity = kItemCount;
  }

  double compute_cosine(uint32_t item) const {
    const auto multiply = [&](uint32_t a, uint32_t b) {
      return std::inner_product(factors.row(a), factors.row(a) + factors.cols, factors.row(b), 0.0);
    };
    if (item == kZeroItem) return 0;
    return multiply(item, kQuery) / std::sqrt(multiply(item, item) * multiply(kQuery, kQuery));
  }

  Random random{13};
  model::FloatModel model = make_random_fm({2, kItemCount}, 7, format::IdSpace::PerField, random);
  model::Matrix& factors = model.tables[*model.fields[1].factors];
  edgefm_ranked best[kItemCount] = {};
  edgefm_ranking ranking{};
};

}  // namespace

TEST_CASE_FIXTURE(SimilarFixture, "similar items are all others, by descending cosine") {
  SUBCASE("in blocks") {}
  SUBCASE("in shared rows") { model.catalogue->shares_rows = true; }
  for (const auto& [precision, tolerance] : {std::pair{format::Precision::F32, 1e-6},
                                             {format::Precision::F16, 1e-3},
                                             {format::Precision::Int8, 2e-2}}) {
    const inference::LoadedModel loaded(serialize::pack(model, {precision}), "model");
    REQUIRE(edgefm_rank_similar(loaded.get(), kQuery, &ranking) == EDGEFM_OK);
    REQUIRE(ranking.count == kItemCount - 1);
    CHECK(best[0].id == kParallelItem);
    for (uint32_t i = 0; i < ranking.count; ++i) {
      CHECK(best[i].index != kQuery);
      CHECK(std::abs(best[i].score - compute_cosine(best[i].index)) <= tolerance);
      if (i != 0) CHECK(best[i].score <= best[i - 1].score);
    }
  }
}

TEST_CASE_FIXTURE(SimilarFixture, "similar items honor masks and shortlists, and check them") {
  const inference::LoadedModel loaded(serialize::pack(model, {}), "model");
  uint32_t mask[EDGEFM_MASK_WORDS(kItemCount)] = {0, 1U << (kParallelItem - 32)};
  uint32_t shortlist[] = {kParallelItem, 9, kQuery, 9};
  ranking.excluded = mask;
  ranking.excluded_words = std::size(mask);
  edgefm_set_shortlist(&ranking, shortlist, std::size(shortlist));
  REQUIRE(edgefm_rank_similar(loaded.get(), kQuery, &ranking) == EDGEFM_OK);
  CHECK((ranking.count == 1 && best[0].index == 9));

  CHECK(edgefm_rank_similar(loaded.get(), kItemCount, &ranking) == EDGEFM_ERROR_INVALID_ARGUMENT);
  CHECK(ranking.count + ranking.done == 0);
  shortlist[0] = kItemCount;
  CHECK(edgefm_rank_similar(loaded.get(), kQuery, &ranking) == EDGEFM_ERROR_INVALID_ARGUMENT);
  ranking.excluded_words = 2;
  CHECK(edgefm_rank_similar(loaded.get(), kQuery, &ranking) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(edgefm_rank_similar(loaded.get(), kQuery, nullptr) == EDGEFM_ERROR_NULL_ARGUMENT);
}

}  // namespace edgefm::testing
