#include <memory>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "evaluate/score_file.h"

namespace edgefm::cli {

void add_score_command(CLI::App& app) {
  struct Arguments : ScoringArguments {
    bool raw = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("score", "Print a prediction for each row");
  arguments->add_to(command);
  command.add_flag("--raw", arguments->raw, "Print scores before the link and the clamp");
  command.footer("Example:\n  edgefm score model.efm test.csv > predictions.txt");
  command.callback([arguments] {
    const inference::LoadedModel model = inference::LoadedModel::from_file(arguments->model);
    features::RowReader rows(model, arguments->rows, arguments->options);
    const inference::Output output =
        arguments->raw ? inference::Output::kRaw : inference::Output::kPrediction;
    report_unknown(evaluate::score_rows(rows, output, arguments->threads, write_stdout), rows);
  });
}

}  // namespace edgefm::cli
