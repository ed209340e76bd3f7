// Rejects a file with the message that the runtime has for the same defect.
#pragma once

#include "base/error.h"
#include "edgefm/status.h"

namespace edgefm::serialize {

inline void require_valid(bool condition, edgefm_status status) {
  if (!condition) fail("{}", edgefm_status_text(status));
}

inline void require_well_formed(bool condition) {
  require_valid(condition, EDGEFM_ERROR_MALFORMED);
}

}  // namespace edgefm::serialize
