// The cold-start vector of a new user, and scoring with a new user's vector or a new item's traits.
#include "recommender/recommender_view.h"

using namespace edgefm::runtime;

namespace {

// `item_terms` is the item's bias plus its dot product with `user`.
[[gnu::always_inline]] inline edgefm_status finalize_raw_score(const RecommenderView& view,
                                                               const float* user, float item_terms,
                                                               float* score) {
  if (score == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const float raw = view.model().bias + user[view.factor_count()] + item_terms;
  if (!are_all_finite(&raw, 1)) {
    return are_all_finite(user, view.vector_size()) ? EDGEFM_ERROR_OVERFLOW
                                                    : EDGEFM_ERROR_NOT_FINITE;
  }
  *score = raw;
  return EDGEFM_OK;
}

}  // namespace

edgefm_status edgefm_cold_start(const edgefm_model* model, const edgefm_profile* profile,
                                float* user, size_t user_size) {
  RecommenderView view;
  TraitList traits;
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.read_profile(profile, traits);
  if (status != EDGEFM_OK) return status;
  view.write_prior(traits, user);
  return are_all_finite(user, view.vector_size()) ? EDGEFM_OK : EDGEFM_ERROR_OVERFLOW;
}

edgefm_status edgefm_score_new_user_raw(const edgefm_model* model, const float* user,
                                        size_t user_size, uint32_t item, float* score) {
  RecommenderView view;
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.resolve_side_id(EDGEFM_ITEM, item);
  if (status != EDGEFM_OK) return status;
  return finalize_raw_score(view, user, view.row(EDGEFM_ITEM, item).compute_score(user), score);
}

edgefm_status edgefm_score_new_user(const edgefm_model* model, const float* user, size_t user_size,
                                    uint32_t item, float* prediction) {
  float raw = 0;
  const edgefm_status status = edgefm_score_new_user_raw(model, user, user_size, item, &raw);
  return status == EDGEFM_OK ? edgefm_predict_from_raw(model, raw, prediction) : status;
}

edgefm_status edgefm_get_user_vector(const edgefm_model* model, uint32_t id, float* user,
                                     size_t user_size) {
  RecommenderView view;
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.resolve_side_id(EDGEFM_USER, id);
  if (status != EDGEFM_OK) return status;
  for (uint32_t i = 0; i < view.vector_size(); ++i) user[i] = 0;
  view.row(EDGEFM_USER, id).add_to(user);
  return are_all_finite(user, view.vector_size()) ? EDGEFM_OK : EDGEFM_ERROR_OVERFLOW;
}

edgefm_status edgefm_score_new_item_raw(const edgefm_model* model, const float* user,
                                        size_t user_size, const edgefm_profile* item,
                                        float* score) {
  RecommenderView view;
  TraitList traits;
  edgefm_status status = view.open(model);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.read_profile(item, traits, EDGEFM_ITEM);
  if (status != EDGEFM_OK) return status;
  const uint32_t unknown_id = view.model().fields[EDGEFM_ITEM].unknown_id();
  if (unknown_id == edgefm::format::kNone) return EDGEFM_ERROR_UNKNOWN_ID;
  float item_terms = view.row(EDGEFM_ITEM, unknown_id).compute_score(user);
  view.for_each_trait(EDGEFM_ITEM, traits, [&](uint32_t trait, float weight) {
    item_terms += weight * view.get_trait_vector(EDGEFM_ITEM, trait).compute_score(user);
  });
  return finalize_raw_score(view, user, item_terms, score);
}
