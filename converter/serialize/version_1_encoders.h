// Reads the Encoders section of format version 1, which the runtime cannot.
#pragma once

#include "format.h"
#include "model/float_model.h"

namespace edgefm::serialize {

// Returns a model that has only the encoders of `root`, and the properties of its fields that
// pack_encoders reads. `verifier` has accepted `root`, whose file has `file_size` bytes. Throws an
// Error if the section is malformed.
model::FloatModel read_version_1_encoders(const format::Model& root,
                                          flatbuffers::Verifier& verifier, size_t file_size);

}  // namespace edgefm::serialize
