#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/api_coverage.h"

namespace edgefm::testing {

// Each buffer lies between two pages that fault on any access, and touches one of them.
class GuardedMemory final : public CallerMemory {
 public:
  enum class GuardSide { kStart, kEnd };

  GuardedMemory() = default;
  ~GuardedMemory() override {
    for (const Slot& slot : slots_) munmap(slot.start - page_, slot_size_ + 2 * page_);
  }

  // Releases every buffer. Later buffers are initialized with `fill_byte`.
  void restart(GuardSide guard_side, uint8_t fill_byte) {
    for (Slot& slot : slots_) {
      if (std::exchange(slot.frozen, false)) protect(slot.start, PROT_READ | PROT_WRITE);
    }
    used_ = 0;
    guard_side_ = guard_side;
    fill_byte_ = fill_byte;
  }

  void* take(size_t size, size_t alignment) override {
    if (size > slot_size_) throw std::length_error("the buffer is larger than a slot");
    if (used_ == slots_.size()) {
      void* const mapping =
          mmap(nullptr, slot_size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      slots_.push_back({static_cast<uint8_t*>(mapping) + page_, false});
      protect(slots_.back().start, PROT_READ | PROT_WRITE);
    }
    uint8_t* buffer = slots_[used_++].start;
    if (guard_side_ == GuardSide::kEnd) buffer += (slot_size_ - size) / alignment * alignment;
    return std::memset(buffer, fill_byte_, size);
  }

  void freeze(void* buffer) override {
    for (Slot& slot : slots_) {
      if (buffer < slot.start || buffer >= slot.start + slot_size_) continue;
      slot.frozen = true;
      protect(slot.start, PROT_READ);
    }
  }

 private:
  struct Slot {
    uint8_t* start;
    bool frozen;
  };

  void protect(uint8_t* start, int access) const {
    if (mprotect(start, slot_size_, access) != 0) throw std::runtime_error("mprotect failed");
  }

  size_t page_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  size_t slot_size_ = size_t{64} << 10U;
  std::vector<Slot> slots_;
  size_t used_ = 0;
  GuardSide guard_side_ = GuardSide::kEnd;
  uint8_t fill_byte_ = 0;
};

}  // namespace edgefm::testing
