#pragma once

#include <cstdint>

#include "model/row_batch.h"

namespace edgefm::model {

// The data with which a device validates a replacement model. Packing adds the fingerprints and
// scores.
struct Deployment {
  uint32_t user_version = 0;
  RowBatch test_rows;                         // for the device's self-test; labels are ignored
  uint32_t dropped_encoders_fingerprint = 0;  // see drop_encoders
  uint32_t dropped_text_fingerprint = 0;      // see set_numbering_fingerprint; not stored
  uint32_t base_numbering_fingerprint = 0;    // see format::Deployment
};

}  // namespace edgefm::model
