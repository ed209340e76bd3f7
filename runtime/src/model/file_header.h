// The checks of a file's header that precede its checksum.
#pragma once

#include "bits.h"
#include "edgefm/status.h"
#include "format.h"

namespace edgefm::runtime {

// `bytes` is aligned to 4, and starts a slot of `size` bytes. Only the header is read.
EDGEFM_INLINE edgefm_status check_file_header(const uint8_t* bytes, size_t size) {
  if (size < format::kHeaderOffset ||
      format::load<uint32_t, 4>(bytes + 4) != format::load<uint32_t>(format::ModelIdentifier())) {
    return EDGEFM_ERROR_NOT_A_MODEL;
  }
  if (size < format::kHeaderEnd) return EDGEFM_ERROR_TRUNCATED;
  const auto& header = *reinterpret_cast<const format::Header*>(bytes + format::kHeaderOffset);
  if (header.format_version() != format::kVersion) return EDGEFM_ERROR_FORMAT_VERSION;
  if (header.file_size() < format::kHeaderEnd || header.file_size() > format::kMaxFileSize) {
    return EDGEFM_ERROR_MALFORMED;
  }
  return header.file_size() > size ? EDGEFM_ERROR_TRUNCATED : EDGEFM_OK;
}

}  // namespace edgefm::runtime
