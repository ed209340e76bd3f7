// Top-N evaluation of a model over all items, and of the most-popular baseline.
#pragma once

#include <cstdint>
#include <string>

#include "evaluate/ranking_metrics.h"
#include "evaluate/ranking_queries.h"

namespace edgefm::evaluate {

constexpr uint32_t kDefaultTop = 10;

// `ranker` has the items of `queries`, in any order. The result does not depend on `thread_count`,
// for which 0 selects the default.
RankingMetrics measure_ranking(const inference::Ranker& ranker, const RankingQueries& queries,
                               uint32_t top, unsigned thread_count);

struct RankingEvaluation {
  RankingEvaluation(const inference::Ranker& ranker, const RankingQueries& queries,
                    uint32_t list_size, unsigned thread_count);

  std::string text() const;
  std::string json() const;

  uint64_t row_count;
  uint64_t query_count;
  uint32_t top;
  RankingMetrics model;
  RankingMetrics most_popular;
};

}  // namespace edgefm::evaluate
