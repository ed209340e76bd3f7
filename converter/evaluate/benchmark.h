// A model's speed on this machine, through the C API, on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "features/row_reader.h"

namespace edgefm::evaluate {

constexpr size_t kBenchmarkRowCount = 4096;

// The first kBenchmarkRowCount rows of a file.
model::RowBatch read_benchmark_rows(features::RowReader& reader);

// kBenchmarkRowCount rows of uniformly drawn ids, from a fixed seed. Where the model has no fields,
// each row has `entries` entries.
model::RowBatch generate_benchmark_rows(const inference::LoadedModel& model, uint32_t entries);

struct BenchmarkReport {
  // Nanoseconds per row. `median` and `percentile_99` are latencies of single calls.
  struct Timing {
    std::string path;
    double one_row = 0;  // one call after another
    double median = 0;
    double percentile_99 = 0;
    double in_batch = 0;
    edgefm_kernel_info kernels{};
  };
  size_t row_count = 0;
  double entries_per_row = 0;
  double open_microseconds = 0;
  std::vector<Timing> timings;

  std::string format_text() const;
  std::string format_json() const;
};

// Times the model's own path, or each that this machine has, for about `seconds` each.
BenchmarkReport run_benchmark(const inference::LoadedModel& model, const model::RowBatch& rows,
                              bool all_paths, double seconds);

}  // namespace edgefm::evaluate
