#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "format.h"
#include "model/matrix.h"

namespace edgefm::serialize {

// Plans the offsets in the file's `weights` first, so that each block is written directly to its
// final position without an intermediate copy.
class WeightsLayout {
 public:
  // Writes one block, given its first byte. Blocks start out as zeros.
  using Fill = std::function<void(uint8_t* block)>;

  // Called after the rows [first, end) of `matrix` have been stored.
  using Stored = std::function<void(const model::Matrix& matrix, uint32_t first, uint32_t end)>;

  static constexpr uint32_t kCacheLine = 64;

  explicit WeightsLayout(Stored on_stored = {}) : on_stored_(std::move(on_stored)) {}

  // Returns the block's offset.
  uint32_t add(uint64_t size, uint32_t alignment, Fill fill) {
    return add_uninitialized(size, alignment, [size, fill = std::move(fill)](uint8_t* block) {
      fill(static_cast<uint8_t*>(std::memset(block, 0, static_cast<size_t>(size))));
    });
  }

  // For a `fill` that sets every byte itself, so that a large block's pages are committed as it
  // writes them.
  uint32_t add_uninitialized(uint64_t size, uint32_t alignment, Fill fill) {
    const uint32_t offset = format::round_up(end_, alignment);
    if (offset + size > format::kMaxFileSize - format::kTableTrailingPadding) {
      fail("the model is past the limit of 2 GB for one file; try a narrower precision");
    }
    end_ = static_cast<uint32_t>(offset + size);
    blocks_.push_back({offset, end_, std::move(fill)});
    return offset;
  }

  template <typename T>
  uint32_t add(std::vector<T> items, uint32_t alignment) {
    const size_t size = items.size() * sizeof(T);
    return add(size, alignment, [size, items = std::move(items)](uint8_t* block) {
      if (size != 0) std::memcpy(block, items.data(), size);
    });
  }

  uint32_t size() const { return end_ + format::kTableTrailingPadding; }

  // Writes blocks in ascending order, because a row's stored values depend on the preceding bytes.
  void write(uint8_t* weights) const {
    uint32_t written = 0;
    for (const Block& block : blocks_) {
      std::memset(weights + written, 0, block.offset - written);
      block.fill(weights + block.offset);
      written = block.end;
    }
    std::memset(weights + written, 0, size() - written);
  }

  void notify_stored(const model::Matrix* matrix, uint32_t first, uint32_t end) const {
    if (on_stored_ && matrix != nullptr) on_stored_(*matrix, first, end);
  }

 private:
  struct Block {
    uint32_t offset;
    uint32_t end;
    Fill fill;
  };

  Stored on_stored_;
  uint32_t end_ = format::kTableLeadingPadding;
  std::vector<Block> blocks_;
};

}  // namespace edgefm::serialize
