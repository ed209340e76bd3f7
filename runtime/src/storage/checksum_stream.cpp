#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "storage/checksum_stream.h"

namespace edgefm::runtime {

using format::kChecksumEnd;

void ChecksumStream::append(const uint8_t* bytes, uint32_t size) {
  for (const uint8_t* const end = bytes + size; bytes != end; ++bytes) {
    const bool is_header = size_ < kChecksumEnd;
    const uint32_t index = is_header ? size_ : (size_ - kChecksumEnd) % Steps::kStripeSize;
    pending_[index] = *bytes;
    if (++size_ == kChecksumEnd) {
      stored_checksum_ = format::load<uint32_t, 4>(pending_ + format::kChecksumOffset);
      lanes_ = Steps::start(format::xxhash32<4>(pending_, format::kChecksumOffset, 0));
    } else if (!is_header && index == Steps::kStripeSize - 1) {
      lanes_.absorb_stripe(pending_);
    }
  }
}

bool ChecksumStream::matches(uint32_t checksum) const {
  // Every model is longer, and the hash of a shorter input has no lanes.
  if (size_ < kChecksumEnd + Steps::kStripeSize || stored_checksum_ != checksum) return false;
  const auto hashed_size = static_cast<uint32_t>(size_ - kChecksumEnd);
  return checksum == Steps::finish(lanes_.merge_lanes() + hashed_size, pending_,
                                   pending_ + hashed_size % Steps::kStripeSize);
}

}  // namespace edgefm::runtime
