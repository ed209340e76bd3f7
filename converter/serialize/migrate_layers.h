#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefm::serialize {

// Reorders the weights of each int8 layer in place, from the layout of format version 1. `file` has
// a current header, and need not be valid: a layer that lies outside it is left for the runtime to
// reject.
void migrate_int8_layers(uint8_t* file, size_t size);

}  // namespace edgefm::serialize
