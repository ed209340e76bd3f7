// Like the workloads and the Eigen loops, this is also cross-built to count instructions.
#include <memory>
#include <span>
#include <utility>

#include "harness/contender.h"
#include "serialize/pack.h"

namespace edgefm::benchmarks {
namespace {

void force_path(inference::LoadedModel& model, const std::string& name) {
  for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
    if (name == edgefm_path_name(path) && edgefm_set_path(model.get(), path) == EDGEFM_OK) return;
  }
  base::fail("this processor has no path '{}'", name);
}

}  // namespace

std::vector<std::pair<std::string, inference::LoadedModel>> make_edgefm_variants(
    const Workload& workload, const Settings& settings) {
  std::vector<std::pair<std::string, inference::LoadedModel>> variants;
  for (const std::string& name : settings.precisions) {
    const auto precision = serialize::find_precision_by_name(name);
    if (!precision) base::fail("no precision is called '{}'", name);
    const inference::LoadedModel model(serialize::pack(workload.model, {*precision}),
                                       workload.shape.name);
    for (const std::string& path : settings.paths) {
      variants.emplace_back(path == "best" ? name : name + ' ' += path, model);
      if (path != "best") force_path(variants.back().second, path);
    }
  }
  return variants;
}

// Describing the rows is part of the caller's work, and so is timed.
Score make_edgefm_scorer(const Workload& workload, const inference::LoadedModel& model,
                         size_t batch) {
  const auto scratch = std::make_shared<AlignedBytes>(edgefm_batch_scratch_size(model.get()));
  const size_t value_step = workload.values.empty() ? 0 : workload.entries;
  return [=, &workload, rows = std::vector<edgefm_row>(batch, workload.row(0))](
             size_t first, size_t count, float* predictions) mutable {
    edgefm_row next = workload.row(first);
    void* const memory = scratch->data();
    const size_t size = scratch->size();
    edgefm_status status = EDGEFM_OK;
    const edgefm_model* const opened = model.get();
    if (batch == 1 && value_step == 0) {
      for (float& prediction : std::span(predictions, count)) {
        status |= edgefm_score(opened, &next, memory, size, &prediction);
        next.ids += next.count;
      }
    } else if (batch == 1) {
      for (size_t i = 0; i < count; ++i) {
        next = workload.row(first + i);
        status |= edgefm_score(opened, &next, memory, size, predictions + i);
      }
    }
    for (size_t i = 0; batch != 1 && i < count; i += batch) {
      const uint32_t* ids = workload.row(first + i).ids;
      for (edgefm_row& row : rows) row.ids = std::exchange(ids, ids + row.count);
      for (size_t r = 0; value_step != 0 && r < batch; ++r) rows[r] = workload.row(first + i + r);
      status |= edgefm_score_batch(opened, rows.data(), batch, memory, size, predictions + i);
    }
    if (status != EDGEFM_OK) base::fail("edgefm rejected a row");
  };
}

}  // namespace edgefm::benchmarks
