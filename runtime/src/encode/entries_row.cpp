// Converts encoded entries to a row, handling omitted fields and encoding failures.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "edgefm/encode.h"
#include "encode/omitted_fields.h"
#include "encode/skipped_fields.h"
#include "model/row_tag.h"

namespace edgefm::runtime {
namespace {

// Omits `values` if all are 1, and `fields` if there is one entry for each field in order.
edgefm_row make_row(const edgefm_entries& entries) {
  constexpr uint32_t kOneBits = 0x3F800000;
  const edgefm_row row{entries.ids, entries.values, entries.fields, entries.count};
  if (row.count == 0) return {row.ids, nullptr, row.fields, 0};
  // Numbers typically follow the categories, so the search starts at the end.
  const float* value = row.values + row.count;
  while (value != row.values && format::bit_cast<uint32_t>(value[-1]) == kOneBits) --value;
  uint32_t unchecked_count = row.count;
  if (row.count == entries.field_count) {
    while (row.fields[unchecked_count - 1] == unchecked_count - 1) {
      if (--unchecked_count == 0) break;
    }
  }
  return {row.ids, value != row.values ? row.values : nullptr,
          unchecked_count != 0 ? row.fields : nullptr, row.count};
}

bool is_skipped(const edgefm_entries& entries, uint32_t field) {
  return any_skipped_field(entries, [field](uint32_t skipped) { return skipped == field; });
}

bool is_item_field(const format::Catalogue* catalogue, uint32_t field) {
  if (catalogue == nullptr) return false;
  const uint16_t* const fields = catalogue->fields()->data();
  return std::binary_search(fields, fields + catalogue->fields()->size(), field);
}

// Appends the omitted fields, except those of `catalogue`, which may be null.
edgefm_status append_omitted_fields(const format::Model& root, const format::Catalogue* catalogue,
                                    edgefm_entries& entries) {
  const edgefm_entries original = entries;
  edgefm_status status = EDGEFM_OK;
  visit_required_fields(root, original.fields, original.count, [&](uint32_t field) {
    if (!is_skipped(original, field) && !is_item_field(catalogue, field)) {
      status = append_omitted_field(get_field_encoder(root, field), field, entries);
    }
    return status == EDGEFM_OK;
  });
  if (status != EDGEFM_OK) entries = original;
  return status;
}

edgefm_status complete_entries(const edgefm_model* model, edgefm_entries& entries) {
  if (entries.status != EDGEFM_OK) return entries.status;
  if (const edgefm_status status = check_open(model)) return status;
  const ModelState& state = get_state(model);
  if (state.global_ids) return EDGEFM_OK;
  if (entries.private_state.model_root == nullptr || entries.field_count == 0) {
    entries.private_state = {state.root, UINT16_MAX, 0};
  }
  entries.field_count = state.field_count;
  return append_omitted_fields(*state.root, nullptr, entries);
}

// Whether at least one field was encoded, and none of the catalogue's.
bool is_context(const format::Catalogue* catalogue, const edgefm_entries& entries, bool has_skips) {
  const auto is_item = [catalogue](uint32_t field) { return is_item_field(catalogue, field); };
  return catalogue != nullptr && (entries.count != 0 || has_skips) &&
         std::none_of(entries.fields, entries.fields + entries.count, is_item) &&
         !any_skipped_field(entries, is_item);
}

// For entries that are not one for each field in order.
[[gnu::noinline]] edgefm_row make_partial_row(const format::Model& root,
                                              const edgefm_entries& original) {
  edgefm_entries entries = original;  // its count may grow
  const bool has_skips = any_skipped_field(original, [](uint32_t /*field*/) { return true; });
  const format::Catalogue* catalogue =
      is_part_enabled(EDGEFM_PART_CATALOGUE) ? root.catalogue() : nullptr;
  if (is_context(catalogue, entries, has_skips)) {
    const edgefm_status status = append_omitted_fields(root, catalogue, entries);
    if (status != EDGEFM_OK) return make_failed_row(status);
  }
  const bool is_complete =
      visit_required_fields(root, entries.fields, entries.count,
                            [&](uint32_t field) { return is_skipped(original, field); });
  const RowTag tag = has_skips ? RowTag::kPartialWithSkips : RowTag::kPartial;
  return replace_tag(make_row(entries), is_complete ? RowTag::kNone : tag);
}

// Returns one variable on every path, so that it is never copied.
EDGEFM_INLINE edgefm_row make_encoded_row(const edgefm_entries& entries) {
  edgefm_row row = make_row(entries);
  const auto* root = static_cast<const format::Model*>(entries.private_state.model_root);
  if (row.fields != nullptr && root != nullptr && entries.field_count != 0) {
    row = make_partial_row(*root, entries);
  }
  return row;
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

void edgefm_entries_clear(edgefm_entries* entries) {
  if (entries == nullptr) return;
  entries->count = entries->unknown_count = entries->missing_count = 0;
  entries->status = EDGEFM_OK;
  entries->private_state = {};
}

edgefm_status edgefm_entries_complete(const edgefm_model* model, edgefm_entries* entries) {
  if (entries == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (entries->status == EDGEFM_OK) remove_skipped_field(*entries, edgefm::format::kNone);
  entries->status = complete_entries(model, *entries);
  return entries->status;
}

edgefm_row edgefm_entries_row(const edgefm_entries* entries) {
  if (entries == nullptr) return make_failed_row(EDGEFM_ERROR_NULL_ARGUMENT);
  if (entries->status != EDGEFM_OK) return make_failed_row(entries->status);
  return make_encoded_row(*entries);
}

edgefm_status edgefm_entries_score(const edgefm_model* model, const edgefm_entries* entries,
                                   void* scratch, size_t scratch_size, float* prediction) {
  if (entries == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (entries->status != EDGEFM_OK) return entries->status;
  edgefm_row row = make_row(*entries);
  if (row.fields != nullptr || row.count == 0) {
    edgefm_entries completed = *entries;
    if (const edgefm_status status = complete_entries(model, completed)) return status;
    if (completed.count != entries->count) row = make_row(completed);
  }
  return edgefm_score(model, &row, scratch, scratch_size, prediction);
}
