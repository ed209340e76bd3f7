#include <cstdio>
#include <memory>
#include <print>
#include <string>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "options/training_options.h"
#include "serialize/pack.h"
#include "trainers/fm/train.h"

namespace edgefm::cli {
namespace {

struct TrainArguments {
  std::string data;
  std::string output;
  bool quiet = false;
  fm::TrainOptions options;
};

void run_train(TrainArguments& arguments) {
  fm::TrainOptions& options = arguments.options;
  if (!arguments.quiet)
    options.log = [](std::string_view line) { std::print(stderr, "{}\n", line); };
  std::vector<std::string> inputs{arguments.data};
  if (options.validation_rows) inputs.push_back(std::get<std::string>(*options.validation_rows));
  if (options.items) inputs.push_back(std::get<std::string>(*options.items));
  if (options.init_model) inputs.push_back(std::get<std::string>(*options.init_model));
  check_outputs({arguments.output}, inputs);
  const serialize::Image image = serialize::pack(fm::train_on_file(arguments.data, options), {});
  write_outputs({{arguments.output, make_bytes_view(image.data(), image.size)}}, inputs);
  options.log(std::format("wrote {}: {} bytes, f32", arguments.output, image.size));
}

void add_architecture(CLI::App& train, const std::string& name, fm::Architecture architecture,
                      const char* summary) {
  CLI::App& command = *train.add_subcommand(name, summary);
  const auto arguments = std::make_shared<TrainArguments>();
  arguments->options.architecture = architecture;
  command.add_option("DATA", arguments->data, "A table such as CSV, or libsvm or libffm rows")
      ->required();
  command.add_option("-o,--output", arguments->output, "The .efm file to write")->required();
  add_options(command, options::bind_fm_options(arguments->options));
  command.add_flag("-q,--quiet", arguments->quiet, "Print only errors");
  command.footer("Example:\n  edgefm train " + name + " clicks.csv --label clicked -o clicks.efm");
  command.callback([arguments] { run_train(*arguments); });
}

}  // namespace

void add_train_command(CLI::App& app) {
  CLI::App& train = *app.add_subcommand("train", "Train a model, and write it as f32");
  train.require_subcommand(1);
  add_architecture(train, "fm", fm::Architecture::kFm, "A factorization machine");
  add_architecture(train, "ffm", fm::Architecture::kFfm, "A field-aware factorization machine");
  add_architecture(train, "deepfm", fm::Architecture::kDeepFm,
                   "An FM and an MLP on shared factors");
  add_rfgf_command(train);
  train.footer("Example:\n  edgefm train fm clicks.csv --label clicked -o clicks.efm");
}

}  // namespace edgefm::cli
