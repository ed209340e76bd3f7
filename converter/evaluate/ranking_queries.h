// Held-out interactions, grouped into the queries that top-N evaluation ranks items for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "features/exclusions.h"
#include "features/row_reader.h"
#include "inference/ranker.h"
#include "io/column_table.h"

namespace edgefm::evaluate {

// One user in one context. Items are indices into RankingQueries::item_ids.
struct RankingQuery {
  std::vector<uint32_t> relevant;  // ascending and distinct
  size_t relevant_count = 0;       // includes the items that are not candidates
  uint32_t exclusion_index = 0;    // into RankingQueries::exclusions
};

struct RankingQueries {
  std::vector<std::string> item_ids;
  model::RowBatch contexts;  // one for each query
  std::vector<RankingQuery> queries;
  std::vector<std::vector<uint32_t>> exclusions;  // one for each user; ascending
  // By item: its count in the excluded pairs or, without those, in the rows.
  std::vector<uint64_t> popularity;
  uint64_t row_count = 0;
  std::string notes;  // lines
};

// Reads a file of interactions, whose header is optional.
io::Table read_interactions(const inference::LoadedModel& model, const std::string& path,
                            const features::RowOptions& options);

// The columns of `layout` that make_ranking_queries reads.
std::vector<size_t> list_interaction_columns(const inference::LoadedModel& model,
                                             const inference::Ranker& ranker,
                                             const io::TableLayout& layout,
                                             const features::RowOptions& options);

// Each row of `table` has a user, a relevant item and the context's fields. For a classifier, rows
// with a label of 0 or less are skipped. `pairs` may be null.
RankingQueries make_ranking_queries(const inference::LoadedModel& model,
                                    const inference::Ranker& ranker, const io::Table& table,
                                    const features::ExcludedPairs* pairs,
                                    const features::RowOptions& options);

// make_ranking_queries for files. `pairs_path` may be empty.
RankingQueries read_ranking_queries(const inference::LoadedModel& model,
                                    const inference::Ranker& ranker, const std::string& path,
                                    const std::string& pairs_path,
                                    const features::RowOptions& options);

}  // namespace edgefm::evaluate
