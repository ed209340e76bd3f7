// Checked access to an edgefm_storage.
#pragma once

#include "edgefm/storage.h"
#include "format.h"

namespace edgefm::runtime {

// Returns EDGEFM_ERROR_MALFORMED for a range that is not within the slot.
edgefm_status read_storage(const edgefm_storage& storage, uint64_t offset, void* bytes,
                           uint32_t size);

// The start of every model.
struct FilePrefix {
  uint32_t root_offset;
  uint32_t identifier;
  format::Header header;
};
static_assert(sizeof(FilePrefix) == format::kHeaderEnd);

// Checks the identifier, the format version and the length.
edgefm_status read_file_prefix(const edgefm_storage& storage, FilePrefix& prefix);

}  // namespace edgefm::runtime
