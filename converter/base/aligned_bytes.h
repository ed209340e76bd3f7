#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace edgefm::inline base {

// Uninitialized bytes that start on a cache line, for models and scratch.
class AlignedBytes {
 public:
  static constexpr std::align_val_t kAlignment{64};

  explicit AlignedBytes(size_t size = 0)
      : bytes_(static_cast<uint8_t*>(::operator new(size, kAlignment))), size_(size) {}

  uint8_t* data() { return bytes_.get(); }
  const uint8_t* data() const { return bytes_.get(); }
  size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(uint8_t* bytes) const { ::operator delete(bytes, kAlignment); }
  };

  std::unique_ptr<uint8_t, Free> bytes_;
  size_t size_;
};

}  // namespace edgefm::inline base
