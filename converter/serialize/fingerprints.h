// The two fingerprints of edgefm_deployment_info.
#pragma once

#include <cstdint>
#include <vector>

#include "model/float_model.h"

namespace edgefm::serialize {

uint32_t compute_fields_fingerprint(const model::FloatModel& model);
uint32_t compute_numbering_fingerprint(const model::FloatModel& model);

// The numbering fingerprint covers the vocabularies' text. If `model` lacks any of that text, this
// records `fingerprint` as the result with it.
void set_numbering_fingerprint(model::FloatModel& model, uint32_t fingerprint);

// Replaces the text of these fields' string vocabularies, which must have it, with a fingerprint of
// each value. Leaves the numbering fingerprint unchanged.
void drop_vocabulary_text(model::FloatModel& model, const std::vector<uint32_t>& fields);

// Whether `model` keeps every id of one with these field sizes and this numbering fingerprint.
// False if `model` lacks the encoders or the text that the fingerprint covers.
bool appends_ids(const model::FloatModel& model, const std::vector<uint32_t>& sizes,
                 uint32_t fingerprint);

// Removes the encoders, and leaves the numbering fingerprint unchanged: the caller's ids must still
// follow them. A later change to a field's size or special ids changes the fingerprint as usual.
void drop_encoders(model::FloatModel& model);

}  // namespace edgefm::serialize
