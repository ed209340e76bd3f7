#pragma once

#include <chrono>

#include "harness/contender.h"

namespace edgefm::benchmarks {

constexpr size_t kMinRowsPerIteration = 64;

inline size_t get_rows_per_iteration(const Contender& contender) {
  return (kMinRowsPerIteration + contender.batch - 1) / contender.batch * contender.batch;
}

template <typename Work>
double measure_nanoseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// Sets `per_row`: the median of `rounds` rounds, each of which runs every contender once.
void time_interleaved(Contenders& contenders, int rounds);

// Sets `median` and `percentile_99` of the contenders with batch == 1, minus the clock overhead.
void time_single_calls(Contenders& contenders);

}  // namespace edgefm::benchmarks
