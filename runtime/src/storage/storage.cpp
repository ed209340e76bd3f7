#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "model/file_header.h"
#include "storage/checksum_stream.h"
#include "storage/storage.h"

namespace edgefm::runtime {
namespace {

struct __attribute__((may_alias)) VerificationState {
  uint32_t done;
  ChecksumStream stream;
};
static_assert(sizeof(VerificationState) <= sizeof(edgefm_verification));

int read_mapped_bytes(void* context, uint32_t offset, void* bytes, uint32_t size) {
  if (context == nullptr) return 1;
  // Not memcpy, which on Cortex-M may make unaligned accesses that UNALIGN_TRP traps.
  const uint8_t* const source = static_cast<const uint8_t*>(context) + offset;
  for (uint32_t i = 0; i < size; ++i) static_cast<uint8_t*>(bytes)[i] = source[i];
  return 0;
}

}  // namespace

edgefm_status read_storage(const edgefm_storage& storage, uint64_t offset, void* bytes,
                           uint32_t size) {
  if (offset + size > storage.size) return EDGEFM_ERROR_MALFORMED;
  const bool succeeded =
      size == 0 || storage.read(storage.context, static_cast<uint32_t>(offset), bytes, size) == 0;
  return succeeded ? EDGEFM_OK : EDGEFM_ERROR_IO;
}

edgefm_status read_file_prefix(const edgefm_storage& storage, FilePrefix& prefix) {
  if (storage.read == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const uint32_t size = std::min<uint32_t>(storage.size, sizeof(prefix));
  if (const edgefm_status status = read_storage(storage, 0, &prefix, size)) return status;
  return check_file_header(reinterpret_cast<const uint8_t*>(&prefix), storage.size);
}

}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_storage edgefm_map_storage(const void* bytes, uint32_t size) {
  return {read_mapped_bytes, nullptr, const_cast<void*>(bytes), size};
}

edgefm_status edgefm_verify_slice(const edgefm_storage* storage, uint32_t byte_limit,
                                  edgefm_verification* verification) {
  if (storage == nullptr || verification == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (byte_limit == 0) return EDGEFM_ERROR_INVALID_ARGUMENT;
  auto& [done, stream] = *reinterpret_cast<VerificationState*>(verification);
  done = 0;
  FilePrefix prefix;
  if (const edgefm_status status = read_file_prefix(*storage, prefix)) return status;
  const uint32_t file_size = prefix.header.file_size();
  while (stream.get_size() < file_size) {
    uint8_t bytes[256];
    const uint32_t size =
        std::min({uint32_t{sizeof(bytes)}, byte_limit, file_size - stream.get_size()});
    if (size == 0) return EDGEFM_OK;
    if (const edgefm_status status = read_storage(*storage, stream.get_size(), bytes, size))
      return status;
    stream.append(bytes, size);
    byte_limit -= size;
  }
  if (!stream.matches(prefix.header.checksum())) return EDGEFM_ERROR_CHECKSUM;
  done = 1;
  return EDGEFM_OK;
}
