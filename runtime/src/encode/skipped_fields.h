// Records of the required fields that were encoded and gave no entry, such as for a skipped unknown
// value, so that they are not taken for omitted fields.
//
// A record occupies the array element that its entry would have needed. The records form a stack
// that grows down from `capacity`: `fields` holds the field, and `ids` the value of `count` at the
// time. A record is stale once the caller has restored `count` to less than that.
#pragma once

#include <cstdint>

#include "edgefm/encode.h"

namespace edgefm::runtime {

// The index of the newest record, and so the limit of `count`.
inline uint32_t get_entry_limit(const edgefm_entries& entries) {
  const uint32_t record_count = entries.private_state.skipped_count;
  return record_count <= entries.capacity ? entries.capacity - record_count : entries.capacity;
}

// Whether `predicate` holds for the field of any record that is not stale.
template <typename Predicate>
bool any_skipped_field(const edgefm_entries& entries, const Predicate& predicate) {
  for (uint32_t i = get_entry_limit(entries); i < entries.capacity; ++i) {
    if (entries.ids[i] <= entries.count && predicate(entries.fields[i])) return true;
  }
  return false;
}

// With full arrays there is no record. The field then counts as omitted, which is an error: its
// rule either refuses, or needs an element.
inline void push_skipped_field(edgefm_entries& entries, uint32_t field) {
  const uint32_t limit = get_entry_limit(entries);
  if (entries.count >= limit) return;
  entries.ids[limit - 1] = entries.count;
  entries.fields[limit - 1] = static_cast<uint16_t>(field);
  ++entries.private_state.skipped_count;
  entries.private_state.field_end = UINT16_MAX;  // disables the fast path, which ignores records
}

// Removes the stale records, and that of `field`.
inline void remove_skipped_field(edgefm_entries& entries, uint32_t field) {
  uint32_t top = entries.capacity;
  for (uint32_t i = entries.capacity; i-- > get_entry_limit(entries);) {
    if (entries.ids[i] > entries.count || entries.fields[i] == field) continue;
    --top;
    entries.ids[top] = entries.ids[i];
    entries.fields[top] = entries.fields[i];
  }
  entries.private_state.skipped_count = static_cast<uint16_t>(entries.capacity - top);
}

}  // namespace edgefm::runtime
