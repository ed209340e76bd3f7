#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "model/reference_scorer.h"
#include "trainers/fm/ranking_export.h"
#include "trainers/fm/softmax_pass.h"

namespace edgefm::testing {
namespace {

using Cells = std::vector<std::string>;

// Four items with a genre, and a context column.
fm::InteractionSet make_small_interaction_set(bool has_item_features) {
  fm::TrainOptions options;
  options.implicit = true;
  options.roles = {{"place", features::Role::kCategory}};
  if (has_item_features) {
    options.items = io::Table{"items",
                              {io::make_text_column("item", Cells{"a", "b", "c", "d"}),
                               io::make_text_column("genre", Cells{"x|y", "y", "x", "z"})}};
  }
  const io::Table log{"log",
                      {io::make_text_column("user", Cells{"u", "u", "u", "v", "v"}),
                       io::make_text_column("item", Cells{"a", "b", "c", "d", "a"}),
                       io::make_text_column("place", Cells{"in", "out", "in", "in", "out"})}};
  return fm::make_interaction_set(log, options);
}

// The softmax loss of `batch` over all items, from the exported model's reference scores.
double compute_reference_loss(const fm::InteractionSet& set, const fm::WeightLayout& layout,
                              const fm::Weights& weights, const fm::QueryBatch& batch,
                              fm::CandidateScorer& item_source) {
  const model::FloatModel model = fm::export_ranking_model(set, layout, weights, true);
  double loss = 0;
  for (const fm::Query& query : batch.queries) {
    const auto compute_exp_score = [&](uint32_t item) {
      model::RowBatch row;
      for (const edgefm_row& part :
           {batch.histories[query.history], query.context, item_source.get_item_row(item)}) {
        for (uint32_t i = 0; i < part.count; ++i) {
          const bool is_mean = model.fields[part.fields[i]].pooling == format::Pooling::Mean;
          row.add_entry(part.fields[i], set.features.origins[part.ids[i]].id,
                        is_mean ? 1 : part.values[i]);
        }
      }
      row.end_row();
      return std::exp(model::compute_reference_raw(model, row[0]));
    };
    double negative_sum = 0;
    for (uint32_t item = 0; item < set.get_item_count(); ++item) {
      if (std::ranges::contains(batch.seen_items[query.history], item)) continue;
      negative_sum += compute_exp_score(item);
    }
    loss += std::log1p(negative_sum / compute_exp_score(batch.get_targets(query)[0]));
  }
  return loss;
}

void check_softmax_gradient(fm::Architecture architecture, bool has_item_features) {
  const fm::InteractionSet set = make_small_interaction_set(has_item_features);
  const fm::Examples& examples = set.features.examples;
  const fm::WeightLayout layout(architecture, examples.feature_count, examples.field_count, 3, {});
  std::mt19937_64 random(1);
  fm::Weights weights =
      fm::make_initial_weights(layout, std::vector<uint32_t>(layout.features, 1), random);
  for (float& weight : weights) weight *= 10;
  fm::Towers(layout, set).zero_unused_factors(set, weights);

  fm::QueryBatch batch(set, set.log);
  batch.add_held_out_queries(0, [](size_t index) { return index != 0; });
  batch.add_next_item_query(1, 4);
  batch.seen_items.back() = set.log.get_user_items(1);
  fm::SoftmaxPass pass(layout, set);
  fm::SparseGradient gradient(layout);
  pass.forward(weights.data(), batch, fm::NegativeSampler(std::vector<uint32_t>(4, 1), 8), random);
  const double loss = pass.backward(weights.data(), batch, gradient);
  const auto compute_loss = [&] {
    return compute_reference_loss(set, layout, weights, batch, pass.scorer());
  };
  CHECK(loss == doctest::Approx(compute_loss()).epsilon(1e-4));

  constexpr float kStep = 1e-2F;
  for (size_t index = 0; index < layout.bias(); ++index) {
    if (index < layout.linear(0) && weights[index] == 0) continue;
    const float original = weights[index];
    weights[index] = original + kStep;
    const double above = compute_loss();
    weights[index] = original - kStep;
    const double slope = (above - compute_loss()) / (2 * kStep);
    weights[index] = original;
    CAPTURE(index);
    const bool is_linear = index >= layout.linear(0);
    const auto feature =
        static_cast<uint32_t>(is_linear ? index - layout.linear(0) : index / layout.width);
    const size_t offset = is_linear ? layout.width : index % layout.width;
    const float actual = gradient.has_feature(feature) ? gradient.get_values(feature)[offset] : 0;
    CHECK(actual == doctest::Approx(slope).epsilon(1e-3));
  }
}

TEST_CASE("the softmax loss and its gradient match the exported model's reference scores") {
  for (const fm::Architecture architecture : {fm::Architecture::kFm, fm::Architecture::kFfm}) {
    for (const bool has_item_features : {false, true}) {
      check_softmax_gradient(architecture, has_item_features);
    }
  }
}

TEST_CASE("a sampled negative's offset makes each item count once in expectation") {
  const std::vector<uint32_t> counts{400, 0, 1, 25, 4, 9, 1, 100};
  const fm::NegativeSampler sampler(counts, 4);
  constexpr int kDrawCount = 20000;
  std::mt19937_64 random(1);
  std::vector<double> totals(counts.size());
  std::vector<fm::Candidate> negatives;
  for (int draw = 0; draw < kDrawCount; ++draw) {
    sampler.draw(random, negatives);
    for (const auto& [item, offset] : negatives) totals[item] += std::exp(offset) / kDrawCount;
  }
  for (size_t item = 0; item < counts.size(); ++item) {
    CHECK(totals[item] == doctest::Approx(counts[item] != 0 ? 1 : 0).epsilon(0.03));
  }
}

}  // namespace
}  // namespace edgefm::testing
