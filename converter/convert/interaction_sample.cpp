#include "convert/interaction_sample.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "evaluate/ranking_queries.h"

namespace edgefm::convert {
namespace {

// Each candidate plan ranks all items for each query, so this bounds their product.
constexpr size_t kMaxRankedPairCount = 50000000;
constexpr size_t kMinQueryCount = 1000;

void subsample_queries(size_t count, evaluate::RankingQueries& all) {
  const std::vector<evaluate::RankingQuery> queries = std::exchange(all.queries, {});
  const model::RowBatch contexts = std::exchange(all.contexts, {});
  for (size_t index = 0; index < count; ++index) {
    all.queries.push_back(queries[index * queries.size() / count]);
    all.contexts.add_row(contexts[index * queries.size() / count]);
  }
}

// Adds an arbitrary item to each query's own, as those alone would not span the range of the
// scores.
model::RowBatch join_query_items(const evaluate::RankingQueries& queries,
                                 const model::RowBatch& items, size_t max_row_count) {
  model::RowBatch rows;
  const size_t max_item_count = std::max<size_t>(max_row_count / queries.queries.size(), 1);
  for (size_t index = 0; index < queries.queries.size(); ++index) {
    std::vector<uint32_t> indices = queries.queries[index].relevant;
    indices.resize(std::min(indices.size(), max_item_count - 1));
    indices.push_back(static_cast<uint32_t>(index * 2654435761U % items.size()));
    const edgefm_row context = queries.contexts[index];
    for (const uint32_t item : indices) {
      for (uint32_t entry = 0; entry < context.count; ++entry) {
        rows.add_entry(context.fields[entry], context.ids[entry], context.values[entry]);
      }
      rows.add_row(items[item]);
    }
  }
  return rows;
}

}  // namespace

SampleFiles read_interaction_sample(const inference::LoadedModel& encoder_model,
                                    const std::optional<model::Catalogue>& items,
                                    const ConvertOptions& options, size_t max_row_count) {
  if (!items) fail("measuring NDCG needs a catalogue; give --items");
  if (!options.expect_path.empty() || options.min_count > 0) {
    fail("--exclude-pairs cannot be combined with --expect or --min-count");
  }
  evaluate::RankingQueries queries = evaluate::read_ranking_queries(
      encoder_model, inference::Ranker(encoder_model, &*items), options.rows_path,
      options.excluded_pairs_path, options.row_options);
  SampleFiles files;
  const size_t max_query_count = std::max(kMaxRankedPairCount / items->rows.size(), kMinQueryCount);
  if (queries.queries.size() > max_query_count) {
    files.notes.push_back(std::format("Measured on {} queries drawn evenly from the {} of {}.",
                                      max_query_count, queries.queries.size(), options.rows_path));
    subsample_queries(max_query_count, queries);
  }
  files.unknown_value_notes = std::move(queries.notes);
  files.sample.name = options.rows_path;
  files.sample.rows = join_query_items(queries, items->rows, max_row_count);
  files.sample.queries = std::make_shared<const evaluate::RankingQueries>(std::move(queries));
  return files;
}

}  // namespace edgefm::convert
