#include "edgefm/deployment.h"

#include "model/model_state.h"
#include "test_rows.h"

namespace edgefm::runtime {

extern "C" edgefm_status edgefm_get_deployment_info(const edgefm_model* model,
                                                    edgefm_deployment_info* info) {
  if (const edgefm_status status = check_open(model)) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const format::Deployment* section = get_state(model).root->deployment();
  if (section == nullptr) return EDGEFM_ERROR_NOT_IN_MODEL;
  *info = {section->fields_fingerprint(), section->numbering_fingerprint(), section->user_version(),
           format::test_row_count(section)};
  return EDGEFM_OK;
}

extern "C" edgefm_status edgefm_check_replacement(const edgefm_model* model,
                                                  uint32_t fields_fingerprint, void* scratch,
                                                  size_t scratch_size) {
  edgefm_deployment_info info;
  if (const edgefm_status status = edgefm_get_deployment_info(model, &info)) return status;
  if (info.fields_fingerprint != fields_fingerprint) return EDGEFM_ERROR_FIELDS_DIFFER;
  if (info.test_row_count != 0) return edgefm_self_test(model, scratch, scratch_size);
  return check_scratch(scratch, scratch_size, get_state(model).scratch_size);
}

}  // namespace edgefm::runtime
