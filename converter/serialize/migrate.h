// Rewrites a file of an earlier format version in the current one, without requantizing it.
#pragma once

#include <cstdint>
#include <optional>

#include "serialize/image.h"

namespace edgefm::serialize {

// The version in the header, if `image` starts with the identifier and is long enough to have one.
std::optional<uint32_t> read_format_version(const Image& image);

// Returns `image` itself unless it is of an earlier version. Throws an Error if such a file is
// truncated or fails its checksum. The runtime validates the rest when it opens the result.
Image migrate(Image image);

}  // namespace edgefm::serialize
