#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "base/build_config.h"
#include "checksum.h"
#include "dispatch/dispatch.h"
#include "edgefm/model.h"
#include "model/file_header.h"
#include "model/model_state.h"
#include "model/sections.h"
#include "model/validate.h"

namespace edgefm::runtime {
namespace {

enum class Checksum { kCheck, kSkip };

edgefm_status check_header(const ModelState& state, size_t size, Checksum checksum) {
  if (state.bytes == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (!is_aligned(state.bytes)) return EDGEFM_ERROR_MISALIGNED;
  if (const edgefm_status status = check_file_header(state.bytes, size)) return status;
  const format::Header& header = state.header();
  if (checksum == Checksum::kCheck &&
      format::compute_file_checksum(state.bytes, header.file_size()) != header.checksum()) {
    return EDGEFM_ERROR_CHECKSUM;
  }
  constexpr auto kKnownFeatures = static_cast<uint32_t>(format::Feature::ANY);
  return (header.required_features() & ~kKnownFeatures) == 0 ? EDGEFM_OK
                                                             : EDGEFM_ERROR_UNKNOWN_FEATURE;
}

// Without `kPart`, nothing reads `section`.
template <uint32_t kPart, typename Section>
bool verify_section(flatbuffers::Verifier& verifier, const Section* section) {
  if constexpr (is_part_enabled(kPart)) return section == nullptr || section->Verify(verifier);
  return true;
}

edgefm_status open_model(edgefm_model* model, const void* bytes, size_t size, Checksum checksum) {
  if (model == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  for (size_t i = 0; i < sizeof(*model); ++i) reinterpret_cast<uint8_t*>(model)[i] = 0;
  ModelState& state = get_state(model);
  state.bytes = static_cast<const uint8_t*>(bytes);
  edgefm_status status = check_header(state, size, checksum);
  if (status != EDGEFM_OK) return status;
  flatbuffers::Verifier verifier(state.bytes, state.header().file_size());
  if (!verifier.VerifyBuffer<format::Model>(nullptr)) return EDGEFM_ERROR_MALFORMED;
  status = validate_model(*format::GetModel(bytes), state);
  if (status != EDGEFM_OK) return status;
  if constexpr (is_part_enabled(EDGEFM_PART_ENCODERS)) locate_encoders(state);
  select_fastest_kernels(state);
  return EDGEFM_OK;
}

}  // namespace
}  // namespace edgefm::runtime

namespace flatbuffers {
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Catalogue* table) {
  return edgefm::runtime::verify_section<EDGEFM_PART_CATALOGUE>(*this, table);
}
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Entries* table) {
  return edgefm::runtime::verify_section<EDGEFM_PART_CATALOGUE>(*this, table);
}
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(const edgefm::format::Encoders* table) {
  return edgefm::runtime::verify_section<EDGEFM_PART_ENCODERS>(*this, table);
}
EDGEFM_VERIFIER_SPECIALIZATION bool Verifier::VerifyTable(
    const edgefm::format::Recommender* table) {
  return edgefm::runtime::verify_section<EDGEFM_PART_RECOMMENDER>(*this, table);
}
}  // namespace flatbuffers

edgefm_status edgefm_open(edgefm_model* model, const void* bytes, size_t size) {
  return open_model(model, bytes, size, edgefm::runtime::Checksum::kCheck);
}

edgefm_status edgefm_open_verified(edgefm_model* model, const void* bytes, size_t size) {
  return open_model(model, bytes, size, edgefm::runtime::Checksum::kSkip);
}
