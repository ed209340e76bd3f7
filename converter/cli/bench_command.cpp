#include <memory>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "evaluate/benchmark.h"

namespace edgefm::cli {

void add_bench_command(CLI::App& app) {
  struct Arguments {
    std::string model;
    std::string rows;
    features::RowOptions options;
    uint32_t entries = 10;
    double seconds = 0.5;
    bool all_paths = false;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("bench", "Time a model on this machine");
  command.add_option("MODEL", arguments->model, "An .efm file")->required();
  command.add_option("ROWS", arguments->rows, "Rows to time; by default they are drawn at random");
  command.add_option("--entries", arguments->entries, "In a drawn row, for a model without fields")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
  command.add_option("--seconds", arguments->seconds, "Spent on each kernel path")
      ->check(CLI::Range(0.0, 60.0))
      ->capture_default_str();
  command.add_flag("--all-paths", arguments->all_paths,
                   "Time every kernel path that this machine has");
  command.add_flag("--json", arguments->json, "Print one JSON object");
  add_row_options(command, arguments->options);
  command.footer("Example:\n  edgefm bench model.efm test.ffm --all-paths");
  command.callback([arguments] {
    const inference::LoadedModel model = inference::LoadedModel::from_file(arguments->model);
    model::RowBatch rows;
    if (arguments->rows.empty()) {
      rows = evaluate::generate_benchmark_rows(model, arguments->entries);
    } else {
      features::RowReader reader(model, arguments->rows, arguments->options);
      rows = evaluate::read_benchmark_rows(reader);
      report_unknown(reader.unknown(), reader);
    }
    const evaluate::BenchmarkReport report =
        evaluate::run_benchmark(model, rows, arguments->all_paths, arguments->seconds);
    write_stdout(arguments->json ? report.format_json() : report.format_text());
  });
}

}  // namespace edgefm::cli
