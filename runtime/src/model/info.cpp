#include "base/build_config.h"
#include "edgefm/model.h"
#include "model/model_state.h"

using namespace edgefm::runtime;

namespace {

bool are_strings_equal(const char* a, const char* b) {
  for (; *a == *b; ++a, ++b) {
    if (*a == '\0') return true;
  }
  return false;
}

}  // namespace

uint32_t edgefm_built_parts() { return kEnabledParts; }

edgefm_status edgefm_get_info(const edgefm_model* model, edgefm_info* info) {
  if (const edgefm_status status = check_open(model)) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const ModelState& state = get_state(model);
  info->format_version = state.header().format_version();
  info->file_size = state.header().file_size();
  info->checksum = state.header().checksum();
  info->kind = static_cast<uint32_t>(state.kind);
  info->id_space = static_cast<uint32_t>(state.root->id_space());
  info->task = static_cast<uint32_t>(state.root->task());
  info->link = static_cast<uint32_t>(state.link);
  info->field_count = state.positional_field_count;
  info->feature_count = 0;
  for (uint32_t i = 0; i < state.field_count; ++i) {
    if (__builtin_add_overflow(info->feature_count, state.fields[i].size(), &info->feature_count)) {
      info->feature_count = UINT32_MAX;  // fields with sparse ids may each span 32 bits
    }
  }
  info->factor_count = state.root->factor_count();
  info->parts = state.parts;
  return EDGEFM_OK;
}

edgefm_status edgefm_get_field(const edgefm_model* model, uint32_t field, edgefm_field_info* info) {
  if (const edgefm_status status = check_open(model)) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const ModelState& state = get_state(model);
  if (state.global_ids) return EDGEFM_ERROR_NOT_IN_MODEL;
  if (field >= state.field_count) return EDGEFM_ERROR_UNKNOWN_FIELD;
  info->name = state.root->field_names()->Get(field)->c_str();
  info->kind = static_cast<uint32_t>(state.fields[field].kind());
  info->size = state.fields[field].size();
  return EDGEFM_OK;
}

edgefm_status edgefm_find_field(const edgefm_model* model, const char* name, uint32_t* field) {
  if (name == nullptr || field == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  for (uint32_t i = 0;; ++i) {
    edgefm_field_info info;
    if (const edgefm_status status = edgefm_get_field(model, i, &info)) return status;
    if (are_strings_equal(info.name, name)) {
      *field = i;
      return EDGEFM_OK;
    }
  }
}
