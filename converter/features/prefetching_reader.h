// Hands out a file's rows in small ranges, and parses each chunk while the previous one is in use.
#pragma once

#include <algorithm>
#include <future>
#include <ranges>
#include <utility>

#include "features/row_reader.h"

namespace edgefm::features {

// Its functions are called on one thread at a time.
class PrefetchingReader {
 public:
  // Runs once, on the first thread that waits for it. An empty chunk marks the end.
  using DeferredChunk = std::shared_future<RowChunk>;

  explicit PrefetchingReader(RowReader& reader) : reader_(&reader) {}

  bool would_block() const {
    return is_chunk_exhausted() && !next_.valid() && would_reader_block();
  }

  // Claims up to `max_count` rows of get_chunk(), and returns their indices. Sets `prefetch` if the
  // caller should wait for the next chunk, while other threads claim rows.
  std::ranges::iota_view<size_t, size_t> claim_rows(size_t max_count, DeferredChunk& prefetch) {
    if (is_chunk_exhausted()) {
      current_ = next_.valid() ? std::exchange(next_, {}) : defer_next_chunk();
      next_row_ = 0;
      if (!get_chunk().rows.empty() && !would_reader_block()) prefetch = next_ = defer_next_chunk();
    }
    const size_t first = next_row_;
    next_row_ = std::min(get_chunk().rows.size(), first + max_count);
    return std::views::iota(first, next_row_);
  }

  const RowChunk& get_chunk() const { return current_.get(); }

 private:
  bool is_chunk_exhausted() const {
    return !current_.valid() || next_row_ == get_chunk().rows.size();
  }
  bool would_reader_block() const { return reader_->lines().would_block(); }

  DeferredChunk defer_next_chunk() {
    return std::async(std::launch::deferred, [reader = reader_] {
      RowChunk chunk;
      reader->next(chunk);
      return chunk;
    });
  }

  RowReader* reader_;
  DeferredChunk current_;
  DeferredChunk next_;
  size_t next_row_ = 0;
};

}  // namespace edgefm::features
