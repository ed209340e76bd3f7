#include "harness/timing.h"
#include "peers/peers.h"
#include "scoring/scoring.h"

namespace edgefm::benchmarks {
namespace {

double time_first_score(const Workload& workload, const serialize::Image& image,
                        size_t scratch_size) {
  AlignedBytes scratch(scratch_size);
  const edgefm_row row = workload.row(0);
  return measure_nanoseconds([&] {
    edgefm_model model;
    float prediction = 0;
    if (edgefm_open(&model, image.data(), image.size) != EDGEFM_OK ||
        edgefm_score(&model, &row, scratch.data(), scratch.size(), &prediction) != EDGEFM_OK) {
      base::fail("edgefm rejected the model");
    }
  });
}

}  // namespace

void add_edgefm(const Workload& workload, const Settings& settings, Contenders& contenders) {
  const size_t first = contenders.size();
  const auto variants = make_edgefm_variants(workload, settings);
  for (const auto& [name, model] : variants) {
    const double first_score =
        time_first_score(workload, model.image(), edgefm_scratch_size(model.get()));
    for (const size_t batch : settings.batches) {
      contenders.push_back({&workload, "edgefm", name, batch,
                            make_edgefm_scorer(workload, model, batch), first_score});
    }
  }
  check_agreement(contenders, first);
  if (settings.cliffs) return;
  add_arithmetic_limit(workload, workload.count_multiply_adds(), contenders);
  if (workload.shape.kind != Kind::kDeepFm) {
    add_lookup_limit(workload, variants[0].second.image().size, contenders);
  }
}

}  // namespace edgefm::benchmarks
