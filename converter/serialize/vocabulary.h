// Lays out vocabularies as encoders.fbs describes them, and reads them back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/float_model.h"
#include "vocabulary_view.h"

namespace edgefm::serialize {

using StringVocabulary = std::vector<std::pair<std::string, uint32_t>>;
using IntegerVocabulary = std::vector<std::pair<int64_t, uint32_t>>;

// Each returns a VocabularyHeader and its arrays. Keys must be distinct; their order does not
// matter. `deployed` is as `Encoder::deployed_vocabulary`.
std::string pack_text_vocabulary(const StringVocabulary& pairs, std::string_view deployed = {});
std::string pack_fingerprint_vocabulary(const StringVocabulary& pairs,
                                        std::string_view deployed = {});
std::string pack_integer_vocabulary(const IntegerVocabulary& pairs, std::string_view deployed = {});

// Sets the vocabulary of `field.encoder`, whose kind is set already, in the order of the ids.
void unpack_vocabulary(const format::VocabularyView& vocabulary, model::Field& field);

}  // namespace edgefm::serialize
