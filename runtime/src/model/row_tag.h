// Tags on the rows that edgefm_entries_row returns. edgefm_row has no spare member, and programs
// initialize it by position, so a tag occupies the two low bits of `values`, which are 0 in every
// float pointer. Kernels never see a tagged row: check_row rejects it, and ranking removes the tag.
#pragma once

#include <cstdint>

#include "edgefm/score.h"
#include "table_rows.h"

namespace edgefm::runtime {

enum class RowTag : uintptr_t {
  kNone,
  kFailed,            // the row is empty, and the bits above the tag hold the status
  kPartial,           // every field without entries was omitted
  kPartialWithSkips,  // a field without entries was either omitted, or encoded and skipped
};

constexpr uint32_t kRowTagBits = 2;
constexpr uintptr_t kRowTagMask = (1U << kRowTagBits) - 1;

EDGEFM_INLINE RowTag get_tag(const edgefm_row& row) {
  return RowTag{reinterpret_cast<uintptr_t>(row.values) & kRowTagMask};
}

EDGEFM_INLINE edgefm_row replace_tag(edgefm_row row, RowTag tag) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(row.values) & ~kRowTagMask;
  row.values = reinterpret_cast<const float*>(address | static_cast<uintptr_t>(tag));
  return row;
}

EDGEFM_INLINE edgefm_row make_failed_row(edgefm_status status) {
  const auto* values =
      reinterpret_cast<const float*>(static_cast<uintptr_t>(status) << kRowTagBits);
  return replace_tag({nullptr, values, nullptr, 0}, RowTag::kFailed);
}

// The result of scoring a tagged row by itself.
EDGEFM_INLINE edgefm_status get_tag_status(const edgefm_row& row) {
  if (get_tag(row) != RowTag::kFailed) return EDGEFM_ERROR_MISSING_VALUE;
  return static_cast<edgefm_status>(reinterpret_cast<uintptr_t>(row.values) >> kRowTagBits);
}

}  // namespace edgefm::runtime
