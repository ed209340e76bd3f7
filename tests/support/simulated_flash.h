#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "base/aligned_bytes.h"
#include "edgefm/storage.h"
#include "serialize/image.h"

namespace edgefm::testing {

// A slot of NOR flash behind an edgefm_storage. An access outside it aborts the program.
class SimulatedFlash {
 public:
  // Erased.
  explicit SimulatedFlash(size_t size) : bytes(size) { std::memset(bytes.data(), 0xFF, size); }
  explicit SimulatedFlash(const serialize::Image& image) : bytes(image.size) {
    std::copy_n(image.data(), image.size, bytes.data());
  }

  edgefm_storage get_storage() { return {read, write, this, static_cast<uint32_t>(bytes.size())}; }

  AlignedBytes bytes;
  uint64_t read_count = 0;
  uint64_t read_size = 0;
  uint64_t written_size = 0;
  // The read with this index fails, after filling its buffer with the bytes of NaN.
  uint64_t failing_read_index = UINT64_MAX;
  // Power is cut after this many bytes are written.
  uint64_t max_written_size = UINT64_MAX;

 private:
  static SimulatedFlash& check_range(void* context, uint32_t offset, uint32_t size) {
    auto& flash = *static_cast<SimulatedFlash*>(context);
    if (uint64_t{offset} + size > flash.bytes.size()) std::abort();
    return flash;
  }

  static int read(void* context, uint32_t offset, void* destination, uint32_t size) {
    SimulatedFlash& flash = check_range(context, offset, size);
    flash.read_size += size;
    if (flash.read_count++ == flash.failing_read_index) {
      std::memset(destination, 0xFF, size);
      return -1;
    }
    std::memcpy(destination, flash.bytes.data() + offset, size);
    return 0;
  }

  // Programming only clears bits.
  static int write(void* context, uint32_t offset, const void* source, uint32_t size) {
    SimulatedFlash& flash = check_range(context, offset, size);
    for (uint32_t i = 0; i < size; ++i, ++flash.written_size) {
      if (flash.written_size == flash.max_written_size) return -1;
      flash.bytes.data()[offset + i] &= static_cast<const uint8_t*>(source)[i];
    }
    return 0;
  }
};

}  // namespace edgefm::testing
