// The general path of encoding, which applies a field's rules, and what the fast path shares with
// it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "edgefm/encode.h"
#include "model/model_state.h"

namespace edgefm::runtime {

EDGEFM_INLINE bool has_arrays(const edgefm_entries& entries) {
  return entries.ids != nullptr && entries.values != nullptr && entries.fields != nullptr;
}

// Records the model that `entries` are for.
EDGEFM_INLINE void bind_entries(const ModelState& state, edgefm_entries& entries) {
  if (EDGEFM_UNLIKELY(entries.private_state.model_root != state.root)) {
    // Entries that precede the first call may be of any field.
    entries.private_state = {state.root, entries.count != 0 ? uint16_t{UINT16_MAX} : uint16_t{0},
                             0};
  }
  entries.field_count = state.field_count;
}

// edgefm_encode, for any arguments.
edgefm_status encode_with_rules(const edgefm_model* model, uint32_t field,
                                const edgefm_value* values, const float* weights, size_t count,
                                edgefm_entries* entries);

}  // namespace edgefm::runtime
