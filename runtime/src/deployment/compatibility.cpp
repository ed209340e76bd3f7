// Comparing a replacement with the serving model, for devices and for `convert --compatible-with`.
#include <algorithm>

#include "edgefm/deployment.h"
#include "rank/catalogue_view.h"

namespace edgefm::runtime {
namespace {

// A caller of a model with encoders passes raw values, and ids without a vocabulary cannot be
// compared. Only dropped encoders leave a numbering that is both known and the caller's to apply.
bool is_renumbered(const format::Deployment& next, const format::Deployment& serving) {
  if (serving.dropped_encoders_fingerprint() != 0) {
    return next.numbering_fingerprint() != serving.numbering_fingerprint() &&
           next.base_numbering_fingerprint() != serving.numbering_fingerprint();
  }
  // Format version 1 did not cover dropped encoders, so only the fields as stored can be compared.
  return next.dropped_encoders_fingerprint() != 0 &&
         (next.numbering_fingerprint() ^ next.dropped_encoders_fingerprint()) !=
             serving.numbering_fingerprint();
}

uint32_t compare_catalogues(const format::Catalogue* next, const format::Catalogue* serving,
                            uint32_t item_capacity) {
  if (next == nullptr) return serving != nullptr ? EDGEFM_DIFFERENCE_LOST_CATALOGUE : 0;
  if (item_capacity == 0) {
    item_capacity = serving != nullptr ? 32 * EDGEFM_MASK_WORDS(serving->count()) : UINT32_MAX;
  }
  uint32_t differences = next->count() > item_capacity ? EDGEFM_DIFFERENCE_ITEM_COUNT : 0;
  if (serving == nullptr) return differences;
  const uint16_t* const fields = next->fields()->data();
  if (next->fields()->size() != serving->fields()->size() ||
      !std::equal(fields, fields + next->fields()->size(), serving->fields()->data())) {
    differences |= EDGEFM_DIFFERENCE_CATALOGUE_FIELDS;
  }
  if ((next->name_starts() == nullptr) != (serving->name_starts() == nullptr)) {
    differences |= EDGEFM_DIFFERENCE_ITEM_ID_TYPE;
  }
  return differences;
}

uint32_t compare_models(const ModelState& next, const ModelState& serving,
                        const edgefm_compatibility_options& options) {
  const format::Deployment& next_section = *next.root->deployment();
  const format::Deployment& serving_section = *serving.root->deployment();
  uint32_t differences =
      compare_catalogues(find_catalogue(next), find_catalogue(serving), options.item_capacity);
  if (next_section.fields_fingerprint() != serving_section.fields_fingerprint()) {
    differences |= EDGEFM_DIFFERENCE_FIELDS;
  } else if (options.allow_renumbering == 0 && is_renumbered(next_section, serving_section)) {
    differences |= EDGEFM_DIFFERENCE_NUMBERING;
  }
  if (next.root->task() != serving.root->task()) differences |= EDGEFM_DIFFERENCE_TASK;
  if (next.link != serving.link) differences |= EDGEFM_DIFFERENCE_LINK;
  if ((serving.parts & ~next.parts & EDGEFM_PART_RECOMMENDER) != 0) {
    differences |= EDGEFM_DIFFERENCE_LOST_RECOMMENDER;
  }
  return differences;
}

}  // namespace

extern "C" edgefm_status edgefm_check_compatibility(const edgefm_model* next,
                                                    const edgefm_model* serving,
                                                    const edgefm_compatibility_options* options,
                                                    uint32_t* differences) {
  if (differences != nullptr) *differences = 0;
  for (const edgefm_model* model : {next, serving}) {
    if (const edgefm_status status = check_open(model)) return status;
    if (get_state(model).root->deployment() == nullptr) return EDGEFM_ERROR_NOT_IN_MODEL;
  }
  const uint32_t found =
      compare_models(get_state(next), get_state(serving),
                     options != nullptr ? *options : edgefm_compatibility_options{});
  if (differences != nullptr) *differences = found;
  if ((found & EDGEFM_DIFFERENCE_FIELDS) != 0) return EDGEFM_ERROR_FIELDS_DIFFER;
  return found != 0 ? EDGEFM_ERROR_INCOMPATIBLE : EDGEFM_OK;
}

}  // namespace edgefm::runtime
