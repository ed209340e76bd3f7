#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "harness/settings.h"
#include "harness/workload.h"
#include "inference/loaded_model.h"

namespace edgefm::benchmarks {

// Writes the predictions of `count` rows from `first`. `count` is a multiple of the batch.
using Score = std::function<void(size_t first, size_t count, float* predictions)>;

// One way of scoring a workload, which must outlive it.
struct Contender {
  const Workload* workload;
  std::string library;  // "edgefm", a peer, or "limit" for a loop that only measures the machine
  std::string variant;
  size_t batch;  // rows in each call to the library
  Score score;

  // In nanoseconds, and 0 where not measured.
  double first_score = 0;  // from a model in memory
  double per_row = 0;
  double median = 0;  // of single calls
  double percentile_99 = 0;
};

using Contenders = std::vector<Contender>;

// The workload's model in each of the precisions and paths asked for, named as "int8 avx2".
std::vector<std::pair<std::string, inference::LoadedModel>> make_edgefm_variants(
    const Workload& workload, const Settings& settings);

// Through the public C API, with every check on.
Score make_edgefm_scorer(const Workload& workload, const inference::LoadedModel& model,
                         size_t batch);

// Adds the peers that are requested, built in, and have a model for the workload. Checks their
// scores.
void add_peers(const Workload& workload, const Settings& settings, Contenders& contenders);

// Throws an Error unless those from `first` on, which share a workload, agree with the
// reference.
void check_agreement(const Contenders& contenders, size_t first);

}  // namespace edgefm::benchmarks
