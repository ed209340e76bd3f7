// Finding the fields that a row omits, and encoding them by their rules for missing values.
#pragma once

#include <algorithm>
#include <cstdint>

#include "encode/field_encoder.h"

namespace edgefm::runtime {

// Whether omitting the field gives entries or an error, and so differs from having no entries.
inline bool is_required(const FieldEncoder& encoder) {
  if (encoder.field->kind() != format::FieldKind::List) {
    return encoder.on_missing() != format::Rule::Skip;
  }
  return encoder.on_missing() == format::Rule::Substitute ||
         (encoder.max_length() != 0 && encoder.encoder->fill_id() != format::kNone);
}

// Calls visit(field) for each required field that is not among `fields`, in ascending order, until
// it returns false. Returns whether no call did.
template <typename Visitor>
bool visit_required_fields(const format::Model& root, const uint16_t* fields, uint32_t count,
                           const Visitor& visit) {
  constexpr uint32_t kMaskBits = 32;
  const uint32_t field_count = root.fields()->size();
  for (uint32_t first = 0; first < field_count; first += kMaskBits) {
    uint32_t present = 0;
    for (uint32_t i = 0; i < count; ++i) {
      if (fields[i] - first < kMaskBits) present |= 1U << (fields[i] - first);
    }
    for (uint32_t field = first; field < std::min(first + kMaskBits, field_count); ++field) {
      if ((present >> (field - first) & 1U) != 0) continue;
      if (is_required(get_field_encoder(root, field)) && !visit(field)) return false;
    }
  }
  return true;
}

// Appends what a missing value gives, and writes no skip record. Defined in general_path.cpp.
edgefm_status append_omitted_field(const FieldEncoder& encoder, uint32_t field,
                                   edgefm_entries& entries);

}  // namespace edgefm::runtime
