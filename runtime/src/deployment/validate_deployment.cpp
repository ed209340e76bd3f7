#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "base/build_config.h"
#include "model/sections.h"
#include "test_rows.h"

namespace edgefm::runtime {
namespace {

bool is_test_ranking_valid(const format::Deployment& section) {
  const format::Entries* context = section.test_context();
  if (context == nullptr) return true;
  const uint32_t count = context->ids()->size();
  return context->values() != nullptr && context->values()->size() == count &&
         context->fields()->size() == count && section.test_items() != nullptr &&
         section.test_items()->size() <= format::kMaxTestItems;
}

}  // namespace

bool validate_deployment(const format::Model& model) {
  const format::Deployment& section = *model.deployment();
  if (is_part_enabled(EDGEFM_PART_CATALOGUE) && !is_test_ranking_valid(section)) return false;
  const auto* rows = section.test_rows();
  if (rows == nullptr) return true;
  const auto* ids = section.test_ids();
  const auto* values = section.test_values();
  const auto* fields = section.test_fields();
  if (ids == nullptr || values == nullptr || fields == nullptr) return false;
  uint32_t end = 0;
  for (const format::TestRow* row : *rows) {
    if (row->end() < end) return false;
    end = row->end();
  }
  return ids->size() == end && values->size() == end && fields->size() == end;
}

}  // namespace edgefm::runtime
