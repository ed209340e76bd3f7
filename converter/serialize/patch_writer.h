#pragma once

#include <string>

#include "serialize/image.h"

namespace edgefm::serialize {

// Returns the patch that turns `source` into `target`, as schemas/patch_format.h defines it. Both
// are valid files of the current format version. Takes time linear in their sizes.
std::string compute_patch(const Image& source, const Image& target);

}  // namespace edgefm::serialize
