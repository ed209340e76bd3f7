#include <memory>
#include <optional>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "evaluate/ranking_evaluation.h"
#include "evaluate/score_file.h"
#include "features/field_columns.h"
#include "features/items.h"

namespace edgefm::cli {
namespace {

struct EvalArguments : ScoringArguments {
  bool json = false;
  std::optional<uint32_t> top;
  std::string excluded_pairs;
  std::string items;
};

void run_ranking_evaluation(const inference::LoadedModel& model, const EvalArguments& arguments) {
  std::string notes;
  const std::optional<model::Catalogue> items =
      arguments.items.empty() ? features::make_default_items(model)
                              : features::read_items(model, arguments.items, {}, &notes);
  const inference::Ranker ranker(model, items ? &*items : nullptr);
  const evaluate::RankingQueries queries = evaluate::read_ranking_queries(
      model, ranker, arguments.rows, arguments.excluded_pairs, arguments.options);
  const evaluate::RankingEvaluation result(
      ranker, queries, arguments.top.value_or(evaluate::kDefaultTop), arguments.threads);
  write_stdout(arguments.json ? result.json() : result.text());
  print_notes(notes + queries.notes);
}

void run_eval(const EvalArguments& arguments) {
  const inference::LoadedModel model = inference::LoadedModel::from_file(arguments.model);
  if (arguments.top || !arguments.excluded_pairs.empty() || !arguments.items.empty() ||
      features::has_history(model)) {
    return run_ranking_evaluation(model, arguments);
  }
  features::RowReader rows(model, arguments.rows, arguments.options);
  const evaluate::Evaluation result = evaluate::evaluate_rows(rows, arguments.threads);
  write_stdout(arguments.json ? result.json() : result.text());
  report_unknown(result.unknown, rows);
}

}  // namespace

void add_eval_command(CLI::App& app) {
  const auto arguments = std::make_shared<EvalArguments>();
  CLI::App& command = *app.add_subcommand(
      "eval", "Print AUC and log loss, RMSE and MAE, or the recall and NDCG of top-N lists");
  arguments->add_to(command);
  arguments->options.labels = features::Labels::kRequired;
  command
      .add_option("--top", arguments->top,
                  "Rank all items for each user, and find the rows' items among this many [10]")
      ->check(CLI::Range(1, INT32_MAX));
  command.add_option("--exclude-pairs", arguments->excluded_pairs,
                     "A table of users and the items to leave out for each");
  command.add_option("--items", arguments->items,
                     "A file of items, or a field's name; by default the catalogue");
  command.add_flag("--json", arguments->json, "Print one JSON object");
  command.footer(
      "Examples:\n  edgefm eval model.efm test.csv --label clicked\n"
      "  edgefm eval model.efm test.csv --top 10 --exclude-pairs train.csv");
  command.callback([arguments] { run_eval(*arguments); });
}

}  // namespace edgefm::cli
