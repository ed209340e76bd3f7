// format::compute_file_checksum of a file that arrives in parts.
#pragma once

#include "checksum.h"

namespace edgefm::runtime {

// All zeros is the initial state.
class ChecksumStream {
 public:
  void append(const uint8_t* bytes, uint32_t size);

  uint32_t get_size() const { return size_; }

  // Whether the bytes are a whole file, whose header has this checksum and whose contents give it.
  bool matches(uint32_t checksum) const;

 private:
  using Steps = format::Xxhash32<4>;

  uint32_t size_;
  uint32_t stored_checksum_;
  Steps lanes_;
  uint8_t pending_[format::kChecksumEnd];  // the start of the file, and then of a stripe
};

}  // namespace edgefm::runtime
