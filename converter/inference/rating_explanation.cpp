#include "inference/rating_explanation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace edgefm::inference {
namespace {

std::string format_term_name(const LoadedModel& model, const edgefm_term& term) {
  const char* side = term.side == EDGEFM_USER ? "user" : "item";
  edgefm_trait_info trait{};
  if (term.kind == EDGEFM_TERM_MEAN) return "mean rating";
  if (term.kind == EDGEFM_TERM_LATENT) return "match of user and item";
  if (term.kind == EDGEFM_TERM_BIAS) return std::format("{} bias", side);
  if (term.kind == EDGEFM_TERM_NEIGHBOURS) return std::format("similar {}s", side);
  if (edgefm_get_trait(model.get(), term.side, term.trait, &trait) != EDGEFM_OK) return side;
  return std::format("{} {} = {}", side, trait.attribute, trait.value);
}

}  // namespace

bool can_explain_ratings(const LoadedModel& model) {
  edgefm_recommender_info info{};
  return edgefm_get_recommender_info(model.get(), &info) == EDGEFM_OK && info.can_explain != 0;
}

RatingExplanation collect_explanation(const LoadedModel& model, const ExplainCall& call) {
  edgefm_recommender_info info{};
  if (edgefm_get_recommender_info(model.get(), &info) != EDGEFM_OK || info.can_explain == 0) {
    fail("the model holds no data for RFGF's explanations");
  }
  AlignedBytes scratch(info.scratch_size);
  std::vector<edgefm_term> terms;
  edgefm_explanation written{};
  edgefm_status status = call(scratch, written);
  if (status == EDGEFM_ERROR_BUFFER_TOO_SMALL) {
    terms.resize(written.count);
    written = {terms.data(), written.count, 0};
    status = call(scratch, written);
  }

  RatingExplanation explanation;
  for (const edgefm_term& term : terms) {
    explanation.raw += term.value;
    if (term.kind == EDGEFM_TERM_NEIGHBOURS && term.value == 0) continue;  // there are none
    explanation.terms.push_back({format_term_name(model, term), term.value});
  }
  float prediction = 0;
  if (status == EDGEFM_OK) {
    status = edgefm_predict_from_raw(model.get(), static_cast<float>(explanation.raw), &prediction);
  }
  require_success(status);
  explanation.prediction = prediction;
  std::stable_sort(explanation.terms.begin() + 1, explanation.terms.end(),
                   [](const RatingExplanation::Term& a, const RatingExplanation::Term& b) {
                     return std::abs(a.contribution) > std::abs(b.contribution);
                   });
  return explanation;
}

RatingExplanation explain_rating(const LoadedModel& model, const edgefm_row& row) {
  std::array<uint32_t, 2> ids{UINT32_MAX, UINT32_MAX};
  bool is_user_item_pair = row.count == ids.size();
  for (uint32_t i = 0; is_user_item_pair && i < row.count; ++i) {
    const uint32_t field = row.fields != nullptr ? row.fields[i] : i;
    is_user_item_pair = field < ids.size() && ids[field] == UINT32_MAX &&
                        (row.values == nullptr || row.values[i] == 1);
    if (is_user_item_pair) ids[field] = row.ids[i];
  }
  if (!is_user_item_pair) fail("RFGF explains a row of one user and one item");
  return collect_explanation(model, [&](AlignedBytes& scratch, edgefm_explanation& terms) {
    return edgefm_explain(model.get(), ids[EDGEFM_USER], ids[EDGEFM_ITEM], scratch.data(),
                          scratch.size(), &terms);
  });
}

std::string format_explanation(const RatingExplanation& explanation) {
  std::string text =
      std::format("prediction {:.6g}, raw score {:.6g}\n", explanation.prediction, explanation.raw);
  for (const RatingExplanation::Term& term : explanation.terms) {
    text += std::format("{:+12.5f}  {}\n", term.contribution, term.name);
  }
  return text;
}

nlohmann::ordered_json make_explanation_json(const RatingExplanation& explanation) {
  auto terms = nlohmann::ordered_json::array();
  for (const RatingExplanation::Term& term : explanation.terms) {
    terms.push_back({{"name", term.name}, {"contribution", term.contribution}});
  }
  return {{"prediction", explanation.prediction}, {"raw", explanation.raw}, {"terms", terms}};
}

}  // namespace edgefm::inference
