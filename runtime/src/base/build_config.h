// Which parts of the runtime this build holds. Guard a part's code with `if constexpr
// (is_part_enabled(..))` wherever code that is always linked refers to it; the linker drops the
// rest.
#pragma once

#include <cstdint>

#include "base/strict_float.h"
#include "edgefm/model.h"

// The EDGEFM_PART_* bits to leave out.
#ifndef EDGEFM_OMIT_PARTS
#define EDGEFM_OMIT_PARTS 0
#endif

// 0 omits the status messages and the names of parts and instruction sets.
#ifndef EDGEFM_MESSAGE_TEXT
#define EDGEFM_MESSAGE_TEXT 1
#endif

namespace edgefm::runtime {

constexpr uint32_t kEnabledParts = ((1U << EDGEFM_PART_COUNT) - 1) & ~uint32_t{EDGEFM_OMIT_PARTS};

// Whether any of `parts` is built.
constexpr bool is_part_enabled(uint32_t parts) { return (kEnabledParts & parts) != 0; }

}  // namespace edgefm::runtime
