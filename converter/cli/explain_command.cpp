#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/options.h"
#include "report/explain_file.h"

namespace edgefm::cli {
namespace {

struct ExplainArguments {
  std::string model;
  std::string rows;
  features::RowOptions row_options;
  report::ExplainOptions options;
};

}  // namespace

void add_explain_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "explain", "Split each row's score into bias, linear terms, pairs and the MLP's share");
  const auto arguments = std::make_shared<ExplainArguments>();
  report::ExplainOptions& options = arguments->options;
  command.add_option("MODEL", arguments->model, "An .efm file")->required();
  command.add_option("ROWS", arguments->rows, "As for score; - is standard input")->required();
  command.add_option("--pairs", options.pair_count, "How many of the strongest pairs to list")
      ->check(CLI::Range(0, 1000000))
      ->capture_default_str();
  command.add_flag("--json", options.json, "Print one JSON object for each row");
  add_row_options(command, arguments->row_options);
  command.footer("Example:\n  head -2 clicks.csv | edgefm explain clicks.efm - --pairs 3");
  command.callback([arguments] {
    const inference::LoadedModel model = inference::LoadedModel::from_file(arguments->model);
    arguments->row_options.records_texts = true;
    features::RowReader rows(model, arguments->rows, arguments->row_options);
    report::explain_rows(rows, arguments->options);
    report_unknown(rows.unknown(), rows);
  });
}

}  // namespace edgefm::cli
