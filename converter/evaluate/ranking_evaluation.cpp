#include "evaluate/ranking_evaluation.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/parallel.h"

namespace edgefm::evaluate {
namespace {

RankingMetrics measure_most_popular(const RankingQueries& queries, uint32_t top) {
  std::vector<uint32_t> order(queries.popularity.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, std::greater(),
                           [&](uint32_t item) { return queries.popularity[item]; });
  RankingMetrics metrics(top);
  std::vector<uint32_t> ranked;
  for (const RankingQuery& query : queries.queries) {
    const std::vector<uint32_t>& excluded = queries.exclusions[query.exclusion_index];
    ranked.clear();
    for (size_t index = 0; index < order.size() && ranked.size() < top; ++index) {
      if (!std::ranges::binary_search(excluded, order[index])) ranked.push_back(order[index]);
    }
    metrics.add(ranked, query.relevant, query.relevant_count);
  }
  return metrics;
}

}  // namespace

RankingMetrics measure_ranking(const inference::Ranker& ranker, const RankingQueries& queries,
                               uint32_t top, unsigned thread_count) {
  std::vector<uint32_t> ranker_indices(queries.item_ids.size());
  std::vector<uint32_t> query_indices(ranker.item_count());
  for (uint32_t item = 0; item < ranker_indices.size(); ++item) {
    ranker_indices[item] = ranker.find_item(queries.item_ids[item]).value();
    query_indices[ranker_indices[item]] = item;
  }
  const size_t task_size = ranker.get_contexts_per_task();
  std::vector<RankingMetrics> parts(queries.queries.size() / task_size + 1, RankingMetrics(top));
  parallel_for(thread_count, queries.queries.size(), task_size, [&](size_t first, size_t count) {
    inference::Ranker task_ranker = ranker.fork();
    std::vector<uint32_t> excluded;
    std::vector<uint32_t> ranked;
    for (size_t index = first; index < first + count; ++index) {
      const RankingQuery& query = queries.queries[index];
      excluded = queries.exclusions[query.exclusion_index];
      for (uint32_t& item : excluded) item = ranker_indices[item];
      ranked.clear();
      for (const edgefm_ranked& item :
           task_ranker.rank(queries.contexts[index], top, inference::Output::kRaw, excluded)) {
        ranked.push_back(query_indices[item.index]);
      }
      parts[first / task_size].add(ranked, query.relevant, query.relevant_count);
    }
  });
  RankingMetrics metrics(top);
  for (const RankingMetrics& part : parts) metrics.add(part);
  return metrics;
}

RankingEvaluation::RankingEvaluation(const inference::Ranker& ranker, const RankingQueries& queries,
                                     uint32_t list_size, unsigned thread_count)
    : row_count(queries.row_count),
      query_count(queries.queries.size()),
      top(list_size),
      model(measure_ranking(ranker, queries, top, thread_count)),
      most_popular(measure_most_popular(queries, top)) {}

std::string RankingEvaluation::text() const {
  const auto format_line = [this](const char* name, double value, double baseline) {
    return std::format("{:<11} {:.4f}  (most popular {:.4f})\n", std::format("{}@{}", name, top),
                       value, baseline);
  };
  return std::format("rows        {}\nqueries     {}\n", row_count, query_count) +
         format_line("recall", model.recall(), most_popular.recall()) +
         format_line("NDCG", model.ndcg(), most_popular.ndcg());
}

std::string RankingEvaluation::json() const {
  const nlohmann::ordered_json object{
      {"rows", row_count},
      {"queries", query_count},
      {"top", top},
      {"recall", model.recall()},
      {"ndcg", model.ndcg()},
      {"most_popular", {{"recall", most_popular.recall()}, {"ndcg", most_popular.ndcg()}}}};
  return object.dump() + '\n';
}

}  // namespace edgefm::evaluate
