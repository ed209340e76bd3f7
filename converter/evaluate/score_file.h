// Scoring and evaluating a whole file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "features/row_reader.h"

namespace edgefm::evaluate {

// Both calls give the same results on any number of threads; 0 takes resolve_thread_count()'s
// default.

// Passes the scores to `write` in order, one per line, in the shortest form that round-trips.
features::UnknownCounts score_rows(features::RowReader& rows, inference::Output output,
                                   unsigned threads,
                                   const std::function<void(std::string_view)>& write);

// A classifier has the first two metrics, and any other model the last two.
struct Evaluation {
  bool classification = false;
  uint64_t row_count = 0;
  std::optional<double> auc;       // absent unless both classes occur
  std::optional<double> log_loss;  // absent unless the model gives probabilities
  std::optional<double> rmse;
  std::optional<double> mae;
  features::UnknownCounts unknown;

  std::string text() const;
  std::string json() const;
};

// The reader must require labels.
Evaluation evaluate_rows(features::RowReader& rows, unsigned threads);

}  // namespace edgefm::evaluate
