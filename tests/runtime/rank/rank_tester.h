#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "model/reference_scorer.h"
#include "support/path_tester.h"
#include "support/random_model.h"

namespace edgefm::testing {

// A context and scratch of exactly the stated sizes, at first full of NaN.
class RankTester {
 public:
  explicit RankTester(const inference::LoadedModel& loaded, bool use_min_scratch = false)
      : model(loaded.get()),
        context(edgefm_context_size(model)),
        scratch(use_min_scratch ? edgefm_scratch_size(model) : edgefm_rank_scratch_size(model)) {
    std::memset(context.data(), 0xFF, context.size());
    std::memset(scratch.data(), 0xFF, scratch.size());
  }

  edgefm_status prepare(const edgefm_row& row) {
    return edgefm_prepare(model, &row, scratch.data(), scratch.size(), context.data(),
                          context.size());
  }

  edgefm_status score(const edgefm_row* rows, size_t count, float* scores) {
    return edgefm_score_candidates(model, context.data(), context.size(), rows, count,
                                   scratch.data(), scratch.size(), scores);
  }

  edgefm_status rank(edgefm_ranking& ranking) {
    return edgefm_rank(model, context.data(), context.size(), scratch.data(), scratch.size(),
                       &ranking);
  }

  edgefm_status slice(uint32_t limit, edgefm_ranking& ranking) {
    return edgefm_rank_slice(model, context.data(), context.size(), scratch.data(), scratch.size(),
                             limit, &ranking);
  }

  using Top = std::vector<std::pair<uint32_t, float>>;

  // Indices and raw scores, in one call or in slices of `limit`.
  Top top(uint32_t k, edgefm_ranking ranking = {}, uint32_t limit = 0) {
    std::vector<edgefm_ranked> best(k);
    ranking.best = best.data();
    ranking.capacity = k;
    ranking.raw = 1;
    edgefm_status status = limit == 0 ? rank(ranking) : EDGEFM_OK;
    while (status == EDGEFM_OK && ranking.done == 0) status = slice(limit, ranking);
    REQUIRE(status == EDGEFM_OK);
    Top result;
    for (uint32_t i = 0; i < ranking.count; ++i) result.emplace_back(best[i].index, best[i].score);
    return result;
  }

  const edgefm_model* model;
  AlignedBytes context;
  AlignedBytes scratch;
};

inline void set_items(model::FloatModel& model, model::RowBatch rows) {
  model::Catalogue& items = model.catalogue.emplace();
  for (size_t i = 0; i < rows.size(); ++i) items.ids.push_back(std::to_string(i));
  items.rows = std::move(rows);
}

// Each id of `field` becomes an item. The model has per-field ids.
inline void set_field_items(model::FloatModel& model, uint16_t field) {
  model::RowBatch rows;
  for (uint32_t id = 0; id < model.fields[field].size; ++id) {
    rows.add_entry(field, id, 1);
    rows.end_row();
  }
  set_items(model, rows);
}

// Each row with only the entries whose field passes the test.
template <typename Test>
model::RowBatch keep_fields(const model::RowBatch& rows, const Test& test) {
  model::RowBatch kept;
  for (size_t r = 0; r < rows.size(); ++r) {
    const edgefm_row row = rows[r];
    for (uint32_t i = 0; i < row.count; ++i) {
      if (test(row.fields[i])) kept.add_entry(row.fields[i], row.ids[i], row.values[i]);
    }
    kept.end_row();
  }
  return kept;
}

// The oracle's parts for the context joined to each item.
inline std::vector<model::ScoreParts> compute_joined_scores(const model::FloatModel& model,
                                                            const edgefm_row& context,
                                                            const model::RowBatch& items) {
  std::vector<model::ScoreParts> scores;
  model::RowBatch joined;
  for (size_t i = 0; i < items.size(); ++i) {
    joined.clear();
    joined.add_row(context);
    joined.ends.clear();
    joined.add_row(items[i]);
    scores.push_back(model::ReferenceRow(model, joined[0]).parts());
  }
  return scores;
}

// Returns the mean and maximum error, relative to the magnitude of the score's terms.
inline std::pair<double, double> compute_errors(const std::vector<float>& scores,
                                                const std::vector<model::ScoreParts>& expected) {
  double total = 0;
  double worst = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    const model::ScoreParts& parts = expected[i];
    const double size = 1 + std::abs(parts.linear) + std::abs(parts.pairs) + std::abs(parts.mlp);
    const double error = std::abs(scores[i] - parts.raw()) / size;
    total += error;
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return {total / static_cast<double>(scores.size()), worst};
}

inline bool is_sorted_by_rank(const RankTester::Top& top) {
  return std::is_sorted(top.begin(), top.end(), [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
}

inline std::vector<float> order_scores_by_index(const RankTester::Top& top) {
  std::vector<float> scores(top.size(), NAN);
  for (const auto& [index, score] : top) scores.at(index) = score;
  return scores;
}

}  // namespace edgefm::testing
