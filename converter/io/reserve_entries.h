#pragma once

#include <algorithm>
#include <cstddef>

#include "model/row_batch.h"

namespace edgefm::io {

// Grows the entry arrays of `rows` to at least `count` elements, so that a parser can write through
// pointers, which is faster than three push_backs per entry. Call trim_entries() afterwards.
inline void reserve_entries(model::RowBatch& rows, size_t count) {
  if (count <= rows.ids.size()) return;
  // New elements are zeroed, so a batch of one row grows in small steps.
  const size_t size = count + std::clamp<size_t>(count, 32, 1024);
  rows.ids.resize(size);
  rows.values.resize(size);
  rows.fields.resize(size);
}

inline size_t get_entry_count(const model::RowBatch& rows) {
  return rows.empty() ? 0 : rows.ends.back();
}

inline void trim_entries(model::RowBatch& rows) {
  const size_t count = get_entry_count(rows);
  rows.ids.resize(count);
  rows.values.resize(count);
  rows.fields.resize(count);
}

}  // namespace edgefm::io
