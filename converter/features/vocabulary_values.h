// Lists the values that a model's vocabulary stores.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "inference/loaded_model.h"
#include "io/value.h"

namespace edgefm::features {

struct VocabularyValue {
  io::Value value;  // text points into the model
  uint32_t id;
};

// In the order of the ids; nothing if the field has no vocabulary. Throws an Error, which names the
// option that keeps the text, if the vocabulary stores only fingerprints.
std::optional<std::vector<VocabularyValue>> list_vocabulary_values(
    const inference::LoadedModel& model, uint32_t field);

}  // namespace edgefm::features
