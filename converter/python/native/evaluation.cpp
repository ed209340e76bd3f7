// Top-N evaluation.
#include <filesystem>
#include <optional>

#include "evaluate/ranking_evaluation.h"
#include "native/exclusions.h"
#include "native/imported_table.h"
#include "native/model.h"
#include "native/options.h"

namespace edgefm::python {
namespace {

// `rows` and `excluded` are each a path or a mapping of columns; `excluded` may be None. Returns
// the metrics as JSON, and lines of notes.
nb::tuple evaluate_ranking(const Model& model, const inference::Ranker& ranker, nb::handle rows,
                           nb::handle excluded, uint32_t top, unsigned threads,
                           nb::handle options) {
  const ReadOptions read_options(options);
  features::RowOptions row_options;
  row_options.rating_columns = read_options.rating_columns;
  row_options.text_format = read_options.text_format;
  std::optional<features::ExcludedPairs> pairs;
  if (!excluded.is_none()) {
    read_excluded_pairs(excluded, row_options.rating_columns, pairs.emplace(model.loaded, ranker));
  }
  ColumnStorage storage;
  io::Table table;
  if (std::filesystem::path path; nb::try_cast(rows, path)) {
    table = evaluate::read_interactions(model.loaded, path.string(), row_options);
  } else {
    ImportedTable source(rows, "rows", storage, row_options.text_format);
    for (const size_t column : evaluate::list_interaction_columns(
             model.loaded, ranker, source.make_layout(), row_options)) {
      source.import_column(column);
    }
    source.fill_remaining_columns();
    table = std::move(source.table);
  }
  const auto [json, notes] = [&] {
    const nb::gil_scoped_release released;
    const evaluate::RankingQueries queries = evaluate::make_ranking_queries(
        model.loaded, ranker, table, pairs ? &*pairs : nullptr, row_options);
    return std::pair(evaluate::RankingEvaluation(ranker, queries, top, threads).json(),
                     queries.notes);
  }();
  return nb::make_tuple(to_str(json), to_str(notes));
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  using namespace nb::literals;
  module.def("evaluate_ranking", &evaluate_ranking, "model"_a, "ranker"_a, "rows"_a,
             "excluded"_a.none(), "top"_a, "threads"_a, "options"_a.none());
}

}  // namespace edgefm::python
