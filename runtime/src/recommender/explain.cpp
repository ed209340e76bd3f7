// A row is own + shared, where shared is the feedback plus the traits. The latent term is the dot
// product of the two own parts. Each shared part is multiplied by the other side's own + shared /
// 2, so that the product of the shared parts is split equally and the terms sum to the score.
#include "recommender/recommender_view.h"

using namespace edgefm::runtime;

namespace {

constexpr uint32_t kFixedTerms = 6;

// The user or the item: an id of its field, or a new user's vector.
struct Entity {
  const float* vector = nullptr;
  uint32_t id = 0;
  TraitList traits;
};

edgefm_status open_for_explaining(RecommenderView& view, const edgefm_model* model, void* scratch,
                                  size_t scratch_size) {
  if (const edgefm_status status = view.open(model); status != EDGEFM_OK) return status;
  if (!view.can_explain()) return EDGEFM_ERROR_NOT_IN_MODEL;
  return check_scratch(scratch, scratch_size, view.scratch_size());
}

edgefm_status find_entity(const RecommenderView& view, uint32_t side, uint32_t id, Entity& entity) {
  const edgefm_status status = view.resolve_side_id(side, id);
  if (status == EDGEFM_OK) entity = {nullptr, id, view.get_stored_traits(side, id)};
  return status;
}

void split_row(const RecommenderView& view, uint32_t side, const Entity& entity, float* own,
               float* shared) {
  const uint32_t size = view.vector_size();
  zero_floats(shared, size);
  view.add_traits(side, entity.traits, shared);
  if (entity.vector != nullptr) {
    copy_floats(entity.vector, size, own);
  } else {
    zero_floats(own, size);
    view.row(side, entity.id).add_to(own);
    view.get_feedback(side, entity.id).add_to(shared);
  }
  for (uint32_t i = 0; i < size; ++i) own[i] -= shared[i];
}

edgefm_status write_terms(const RecommenderView& view, const Entity (&entities)[2], void* scratch,
                          edgefm_explanation* explanation) {
  if (explanation == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const uint32_t count = kFixedTerms + entities[0].traits.count + entities[1].traits.count;
  if (explanation->capacity < count) {
    explanation->count = count;
    return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  }
  if (explanation->terms == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;

  const uint32_t k = view.factor_count();
  const auto vector = [&](uint32_t index) {
    return static_cast<float*>(scratch) + index * (k + 1);
  };
  float* const own[] = {vector(0), vector(1)};
  float* const shared[] = {vector(2), vector(3)};
  float* const partner = vector(4);
  for (uint32_t side = 0; side < 2; ++side) {
    split_row(view, side, entities[side], own[side], shared[side]);
  }

  edgefm_term* next = explanation->terms;
  float sum = 0;
  const auto add = [&](uint16_t kind, uint32_t side, uint32_t trait, float value) {
    *next++ = {kind, static_cast<uint16_t>(side), trait, value};
    sum += value;
  };
  add(EDGEFM_TERM_MEAN, 0, 0, view.model().bias);
  add(EDGEFM_TERM_LATENT, 0, 0, dot(own[0], own[1], k));
  for (uint32_t side = 0; side < 2; ++side) {
    const Entity& entity = entities[side];
    for (uint32_t i = 0; i < k; ++i) partner[i] = own[1 - side][i] + shared[1 - side][i] / 2;
    add(EDGEFM_TERM_BIAS, side, 0, own[side][k]);
    add(EDGEFM_TERM_NEIGHBOURS, side, 0,
        entity.vector != nullptr ? 0 : view.get_feedback(side, entity.id).compute_score(partner));
    view.for_each_trait(side, entity.traits, [&](uint32_t trait, float weight) {
      add(EDGEFM_TERM_TRAIT, side, trait,
          weight * view.get_trait_vector(side, trait).compute_score(partner));
    });
  }
  if (!are_all_finite(&sum, 1)) return EDGEFM_ERROR_OVERFLOW;
  explanation->count = count;
  return EDGEFM_OK;
}

}  // namespace

edgefm_status edgefm_explain(const edgefm_model* model, uint32_t user, uint32_t item, void* scratch,
                             size_t scratch_size, edgefm_explanation* explanation) {
  RecommenderView view;
  Entity entities[2];
  edgefm_status status = open_for_explaining(view, model, scratch, scratch_size);
  if (status == EDGEFM_OK) status = find_entity(view, EDGEFM_USER, user, entities[EDGEFM_USER]);
  if (status == EDGEFM_OK) status = find_entity(view, EDGEFM_ITEM, item, entities[EDGEFM_ITEM]);
  return status == EDGEFM_OK ? write_terms(view, entities, scratch, explanation) : status;
}

edgefm_status edgefm_explain_new_user(const edgefm_model* model, const float* user,
                                      size_t user_size, const edgefm_profile* profile,
                                      uint32_t item, void* scratch, size_t scratch_size,
                                      edgefm_explanation* explanation) {
  RecommenderView view;
  Entity entities[2];
  entities[EDGEFM_USER].vector = user;
  edgefm_status status = open_for_explaining(view, model, scratch, scratch_size);
  if (status == EDGEFM_OK) status = view.check_vector(user, user_size);
  if (status == EDGEFM_OK) status = view.read_profile(profile, entities[EDGEFM_USER].traits);
  if (status == EDGEFM_OK) status = find_entity(view, EDGEFM_ITEM, item, entities[EDGEFM_ITEM]);
  if (status != EDGEFM_OK) return status;
  if (!are_all_finite(user, view.vector_size())) return EDGEFM_ERROR_NOT_FINITE;
  return write_terms(view, entities, scratch, explanation);
}
