// A bounded list of raw item ids, and its conversion to entries and to an exclusion mask.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "edgefm/history.h"
#include "edgefm/rank.h"
#include "encode/field_encoder.h"

namespace edgefm::runtime {
namespace {

char* get_history_name(const edgefm_history& history, uint32_t index) {
  return history.names + size_t{index} * history.name_size;
}

edgefm_status check_history(const edgefm_history* history) {
  if (history == nullptr || (history->ids == nullptr && history->names == nullptr)) {
    return EDGEFM_ERROR_NULL_ARGUMENT;
  }
  const bool has_names = history->names != nullptr;
  if (history->capacity == 0 ||
      (has_names && (history->ids != nullptr || history->name_size == 0))) {
    return EDGEFM_ERROR_INVALID_ARGUMENT;
  }
  if (history->count > history->capacity) return EDGEFM_ERROR_BAD_STATE;
  for (uint32_t index = 0; has_names && index < history->count; ++index) {
    if (get_history_name(*history, index)[history->name_size - 1] != '\0') {
      return EDGEFM_ERROR_BAD_STATE;
    }
  }
  return EDGEFM_OK;
}

// Writes the `size` bytes of `item`, padded with zeros, to the last slot in use. `item` may be one
// of the slots.
void push_history_item(edgefm_history& history, char* slots, size_t slot_size, const void* item,
                       size_t size) {
  uint32_t index = 0;
  while (index < history.count && __builtin_memcmp(slots + index * slot_size, item, size) != 0) {
    ++index;
  }
  if (index == history.count) {
    // A new item overwrites the oldest one, or takes a free slot.
    index = history.count == history.capacity ? 0 : history.count++;
    __builtin_memmove(slots + index * slot_size, item, size);
    __builtin_memset(slots + index * slot_size + size, 0, slot_size - size);
  }
  for (size_t byte = index * slot_size; byte + slot_size < history.count * slot_size; ++byte) {
    std::swap(slots[byte], slots[byte + slot_size]);
  }
}

edgefm_status encode_history(const edgefm_model* model, const edgefm_history* history,
                             edgefm_entries& entries) {
  if (const edgefm_status status = check_open(model)) return status;
  if (const edgefm_status status = check_history(history)) return status;
  const ModelState& state = get_state(model);
  const format::HistoryRule* const rule =
      state.encoders != 0 ? state.root->encoders()->history() : nullptr;
  if (rule == nullptr) return EDGEFM_ERROR_NOT_IN_MODEL;
  const uint32_t field = rule->field();
  if (entries.fields != nullptr) {
    const uint16_t* const begin = entries.fields;
    const uint16_t* const end = begin + std::min(entries.count, entries.capacity);
    if (std::find(begin, end, field) != end) return EDGEFM_ERROR_DUPLICATE_FIELD;
  }
  const uint32_t length = std::min(history->count, get_field_encoder(state, field).max_length());
  for (uint32_t index = history->count - length; index < history->count; ++index) {
    const edgefm_value item = history->ids != nullptr
                                  ? edgefm_integer(history->ids[index])
                                  : edgefm_text(get_history_name(*history, index));
    // An explicit weight defers the rule to the last call, which applies it once.
    const float weight = 1;
    if (const edgefm_status status = edgefm_encode(model, field, &item, &weight, 1, &entries)) {
      return status;
    }
  }
  return edgefm_encode(model, field, nullptr, nullptr, 0, &entries);
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_status edgefm_history_add(edgefm_history* history, int64_t id) {
  if (const edgefm_status status = check_history(history)) return status;
  if (history->ids == nullptr) return EDGEFM_ERROR_WRONG_TYPE;
  push_history_item(*history, reinterpret_cast<char*>(history->ids), sizeof(id), &id, sizeof(id));
  return EDGEFM_OK;
}

edgefm_status edgefm_history_add_by_name(edgefm_history* history, const char* name) {
  if (const edgefm_status status = check_history(history)) return status;
  if (name == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (history->names == nullptr) return EDGEFM_ERROR_WRONG_TYPE;
  const size_t size = __builtin_strlen(name) + 1;
  if (size > history->name_size) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  push_history_item(*history, history->names, history->name_size, name, size);
  return EDGEFM_OK;
}

edgefm_status edgefm_history_encode(const edgefm_model* model, const edgefm_history* history,
                                    edgefm_entries* entries) {
  if (entries == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const edgefm_entries original = *entries;
  const edgefm_status status = encode_history(model, history, *entries);
  if (status == EDGEFM_OK) return EDGEFM_OK;
  *entries = original;
  if (entries->status == EDGEFM_OK) entries->status = status;
  return status;
}

edgefm_status edgefm_history_exclude(const edgefm_model* model, const edgefm_history* history,
                                     uint32_t* mask, size_t mask_words) {
  edgefm_status status = check_history(history);
  if (status != EDGEFM_OK) return status;
  if (history->ids != nullptr) {
    return edgefm_exclude(model, history->ids, history->count, mask, mask_words);
  }
  // Checks the model and the mask even if the history is empty.
  status = edgefm_exclude_by_name(model, nullptr, 0, mask, mask_words);
  for (uint32_t index = 0; index < history->count && status == EDGEFM_OK; ++index) {
    const char* const name = get_history_name(*history, index);
    status = edgefm_exclude_by_name(model, &name, 1, mask, mask_words);
  }
  return status;
}
