#pragma once

#include <optional>

#include "serialize/image.h"

namespace edgefm::serialize {

// Returns `packed` with the hidden layers, the head and the first-layer tables of `deployed`, whose
// row formats and units it has. Returns nothing if their shapes differ, or if the catalogue stores
// a first layer, which depends on the order and the scales of the units.
std::optional<Image> copy_deployed_mlp(const Image& packed, const Image& deployed);

}  // namespace edgefm::serialize
