// Decides which string vocabularies a converted model stores as text.
#pragma once

#include <string>

#include "convert/options.h"
#include "model/float_model.h"

namespace edgefm::convert {

// Replaces the text with fingerprints, unless `options` keep it or request f32. The fields of
// items, whose values a device displays, keep theirs. Throws an Error if `keep_vocabulary_text` is
// set for a model that lacks the text already.
void apply_vocabulary_text_option(model::FloatModel& model, const ConvertOptions& options,
                                  const std::string& source_name);

}  // namespace edgefm::convert
