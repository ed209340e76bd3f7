// `convert OLD.efm -o NEW.efm`: the same model in the current format version.
#pragma once

#include <optional>
#include <string>

#include "convert/conversion.h"
#include "convert/options.h"
#include "evaluate/sample.h"
#include "inference/loaded_model.h"

namespace edgefm::convert {

// Returns nothing if `source` is to be converted instead: it is f32, and either of the current
// version or given options that change it. Throws an Error for a quantized `source` that is of the
// current version, or that `options` would change.
std::optional<Conversion> try_migration(const inference::LoadedModel& source,
                                        const std::string& source_name,
                                        const ConvertOptions& options,
                                        const evaluate::Sample& sample);

}  // namespace edgefm::convert
