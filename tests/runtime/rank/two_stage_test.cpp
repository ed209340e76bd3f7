// Two-stage DeepFM ranking against both stages computed from the oracle's scores.
#include <numeric>

#include "rank_tester.h"

namespace edgefm::testing {
namespace {

struct TwoStageFixture {
  static constexpr uint32_t kItemCount = 300;
  static constexpr uint32_t kLength = 21;

  TwoStageFixture() {
    set_field_items(model, 1);
    context.add_entry(0, 2, 1);
    context.add_entry(2, 1, 1);
    context.end_row();
    model::Catalogue& items = *model.catalogue;
    items.shortlist_length = kLength;
    items.mlp_intercepts = random.normals(kItemCount, 0.5F);
    items.sample_contexts = context;
    items.forces_bounds = true;
    parts = compute_joined_scores(model, context[0], items.rows);
    std::iota(all_indices.begin(), all_indices.end(), 0);
  }

  std::vector<uint32_t> rank_by_oracle(std::vector<uint32_t> indices, uint32_t k) const {
    const auto keep_best = [&](size_t count, const auto& get_score) {
      std::ranges::sort(indices, std::greater(), get_score);
      indices.resize(std::min(indices.size(), count));
    };
    if (k <= kLength) {
      keep_best(kLength, [&](uint32_t i) {
        return parts[i].linear + parts[i].pairs + model.catalogue->mlp_intercepts[i];
      });
    }
    keep_best(k, [&](uint32_t i) { return parts[i].raw(); });
    return indices;
  }

  // `eligible` are the items that `options` leave.
  void check_request(const edgefm_ranking& options, const std::vector<uint32_t>& eligible) const {
    for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
      RankTester tester(isa_model);
      RankTester small(isa_model, true);
      REQUIRE(tester.prepare(context[0]) == EDGEFM_OK);
      REQUIRE(small.prepare(context[0]) == EDGEFM_OK);
      for (const uint32_t k : {10U, kLength, kLength + 1}) {
        CAPTURE(k);
        const RankTester::Top top = tester.top(k, options);
        std::vector<uint32_t> indices;
        for (const auto& [index, score] : top) {
          indices.push_back(index);
          CHECK(std::abs(score - parts[index].raw()) <= 1e-4);
        }
        CHECK(indices == rank_by_oracle(eligible, k));
        CHECK(small.top(k, options, 5) == top);
      }
    }
  }

  Random random{14};
  model::FloatModel model = make_random_deepfm({4, kItemCount, 3}, 6, {20, 9}, random);
  model::RowBatch context;
  std::vector<model::ScoreParts> parts;
  std::vector<uint32_t> all_indices = std::vector<uint32_t>(kItemCount);
};

}  // namespace

TEST_CASE_FIXTURE(TwoStageFixture,
                  "the MLP scores the first stage's best items, or all for a larger k") {
  // Otherwise exact ranking would pass too.
  std::vector<uint32_t> exact = rank_by_oracle(all_indices, kItemCount);
  exact.resize(kLength);
  REQUIRE(rank_by_oracle(all_indices, kLength) != exact);
  check_request({}, all_indices);

  const inference::LoadedModel loaded(serialize::pack(model, {}), "model");
  edgefm_catalogue_info info{};
  REQUIRE(edgefm_get_catalogue_info(loaded.get(), &info) == EDGEFM_OK);
  CHECK((info.shortlist_length == kLength && info.has_first_layer == 0));
}

TEST_CASE_FIXTURE(TwoStageFixture, "masks and candidate lists apply before the first stage") {
  std::vector<uint32_t> mask(EDGEFM_MASK_WORDS(kItemCount));
  std::vector<uint32_t> eligible = all_indices;
  for (const uint32_t index : rank_by_oracle(all_indices, kLength)) {
    mask[index / 32] |= 1U << (index % 32);
    std::erase(eligible, index);
  }
  edgefm_ranking options{};
  options.excluded = mask.data();
  options.excluded_words = static_cast<uint32_t>(mask.size());
  check_request(options, eligible);

  for (const uint32_t count : {60U, 3U, 0U}) {
    eligible.resize(count);
    std::vector<uint32_t> repeated(eligible.rbegin(), eligible.rend());
    repeated.insert(repeated.end(), eligible.begin(), eligible.end());
    edgefm_set_shortlist(&options, repeated.data(), 2 * count);
    check_request(options, eligible);
  }
}

}  // namespace edgefm::testing
