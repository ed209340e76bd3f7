#pragma once

#include <optional>

#include "convert/conversion.h"
#include "convert/options.h"
#include "evaluate/sample.h"
#include "importers/import.h"

namespace edgefm::convert {

// Completes the source's model with the one possibility that agrees with the `stated` settings and
// with the sample's expected predictions, if it has any. If there is none, or more than one, it
// throws an Error that names the flags needed.
std::optional<Parity> infer_trainer_settings(importers::Source& source,
                                             const importers::TrainerSettings& stated,
                                             const evaluate::Sample& sample);

}  // namespace edgefm::convert
