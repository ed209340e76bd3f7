// Semantic validation of a file's optional sections. Each function runs at open, after the
// structure and the fields have been verified, and only if the section is present and its part is
// enabled.
#pragma once

#include <cstdint>

#include "edgefm/model.h"
#include "format.h"

namespace edgefm::runtime {

struct ModelState;

// Returns the EDGEFM_PART_* that reads `precision`.
constexpr uint32_t get_part(format::Precision precision) {
  switch (precision) {
    case format::Precision::F32:
      return EDGEFM_PART_F32;
    case format::Precision::F16:
      return EDGEFM_PART_F16;
    case format::Precision::Int8:
      return EDGEFM_PART_INT8;
    case format::Precision::Int4:
      break;
  }
  return EDGEFM_PART_INT4;
}

// Adds any further EDGEFM_PART_* that the section needs to `parts`.
bool validate_encoders(const format::Model& model, uint32_t& parts);
// Sets the offsets of a valid model's encoders in `state`.
void locate_encoders(ModelState& state);
bool validate_deployment(const format::Model& model);
bool validate_recommender(const format::Model& model);
bool validate_catalogue(const format::Model& model, uint32_t& parts);
// Extends both scratch sizes by the shortlist of a valid catalogue, which ranking keeps at the end.
void reserve_shortlist_scratch(ModelState& state);

}  // namespace edgefm::runtime
