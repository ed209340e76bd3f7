#include <vector>

#include "serialize/fingerprints.h"
#include "serialize/sections.h"
#include "serialize/self_test.h"
#include "test_rows.h"

namespace edgefm::serialize {

flatbuffers::Offset<format::Deployment> pack_deployment(Builder& builder,
                                                        const model::FloatModel& model) {
  const model::Deployment& deployment = model.deployment;
  const model::RowBatch& rows = deployment.test_rows;
  const SelfTestPlan plan = plan_self_test(model);
  const auto or_null = [](const auto& vector) { return vector.empty() ? nullptr : &vector; };
  const auto if_tested = [&](const auto& vector) { return rows.empty() ? nullptr : &vector; };
  flatbuffers::Offset<format::Entries> context;
  if (!plan.items.empty()) {
    const std::vector<uint32_t> ends{static_cast<uint32_t>(plan.context.ids.size())};
    context = format::CreateEntriesDirect(builder, &ends, &plan.context.ids, &plan.context.fields,
                                          &plan.context.values);
  }
  return format::CreateDeploymentDirect(
      builder, compute_fields_fingerprint(model), compute_numbering_fingerprint(model),
      deployment.user_version, or_null(plan.rows), if_tested(rows.ids), if_tested(rows.values),
      if_tested(rows.fields), deployment.dropped_encoders_fingerprint, or_null(plan.encodings),
      context, or_null(plan.items), deployment.base_numbering_fingerprint);
}

void unpack_deployment(const format::Deployment& section, model::FloatModel& model) {
  model.deployment.user_version = section.user_version();
  model.deployment.dropped_encoders_fingerprint = section.dropped_encoders_fingerprint();
  set_numbering_fingerprint(model, section.numbering_fingerprint());
  for (uint32_t i = 0; i < format::test_row_count(&section); ++i) {
    model.deployment.test_rows.add_row(format::test_row<edgefm_row>(section, i));
  }
}

}  // namespace edgefm::serialize
