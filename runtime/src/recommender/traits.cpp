// Describing the recommender data, and finding traits in it.
#include "recommender/recommender_view.h"

using namespace edgefm;
using namespace edgefm::runtime;

namespace {

bool is_range(const format::Trait& trait) { return __builtin_isnan(trait.low()) == 0; }

// By `text`, or if that is null by `number`.
edgefm_status find_side_trait(const edgefm_model* model, uint32_t side, const char* attribute,
                              const char* text, float number, uint32_t* found) {
  RecommenderView view;
  if (const edgefm_status status = view.open(model); status != EDGEFM_OK) return status;
  if (attribute == nullptr || found == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (!are_all_finite(&number, 1)) return EDGEFM_ERROR_NOT_FINITE;
  const char* names = view.section().text()->c_str();
  const auto& traits = *view.side(side).traits();
  edgefm_status status = EDGEFM_ERROR_UNKNOWN_FIELD;
  // Backwards, the first range that starts at or below the number is the one that holds it.
  for (uint32_t index = traits.size(); index-- > 0;) {
    const format::Trait& trait = *traits.Get(index);
    if (__builtin_strcmp(names + trait.attribute(), attribute) != 0) continue;
    if (is_range(trait) != (text == nullptr)) return EDGEFM_ERROR_WRONG_TYPE;
    if (text == nullptr ? trait.low() <= number
                        : __builtin_strcmp(names + trait.value(), text) == 0) {
      *found = index;
      return EDGEFM_OK;
    }
    status = EDGEFM_ERROR_UNKNOWN_VALUE;
  }
  return status;
}

}  // namespace

edgefm_status edgefm_get_recommender_info(const edgefm_model* model,
                                          edgefm_recommender_info* info) {
  RecommenderView view;
  if (const edgefm_status status = view.open(model); status != EDGEFM_OK) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  *info = {view.vector_size(),
           view.state_size(),
           view.scratch_size(),
           {view.side(EDGEFM_USER).traits()->size(), view.side(EDGEFM_ITEM).traits()->size()},
           view.can_explain() ? 1U : 0U,
           view.model().clamp_low,
           view.model().clamp_high};
  return EDGEFM_OK;
}

edgefm_status edgefm_get_trait(const edgefm_model* model, uint32_t side, uint32_t trait,
                               edgefm_trait_info* info) {
  RecommenderView view;
  if (const edgefm_status status = view.open(model); status != EDGEFM_OK) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (side > EDGEFM_ITEM) return EDGEFM_ERROR_INVALID_ARGUMENT;
  if (trait >= view.side(side).traits()->size()) return EDGEFM_ERROR_UNKNOWN_ID;
  const format::Trait& stored = *view.side(side).traits()->Get(trait);
  const char* names = view.section().text()->c_str();
  *info = {names + stored.attribute(), names + stored.value(), is_range(stored) ? 1U : 0U};
  return EDGEFM_OK;
}

edgefm_status edgefm_find_trait(const edgefm_model* model, const char* attribute, const char* value,
                                uint32_t* trait) {
  if (value == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return find_side_trait(model, EDGEFM_USER, attribute, value, 0, trait);
}

edgefm_status edgefm_find_trait_by_number(const edgefm_model* model, const char* attribute,
                                          float value, uint32_t* trait) {
  return find_side_trait(model, EDGEFM_USER, attribute, nullptr, value, trait);
}

edgefm_status edgefm_find_item_trait(const edgefm_model* model, const char* attribute,
                                     const char* value, uint32_t* trait) {
  if (value == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return find_side_trait(model, EDGEFM_ITEM, attribute, value, 0, trait);
}

edgefm_status edgefm_find_item_trait_by_number(const edgefm_model* model, const char* attribute,
                                               float value, uint32_t* trait) {
  return find_side_trait(model, EDGEFM_ITEM, attribute, nullptr, value, trait);
}
