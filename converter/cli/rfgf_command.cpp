#include <cstdio>
#include <memory>
#include <print>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "options/training_options.h"
#include "serialize/pack.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::cli {

void add_rfgf_command(CLI::App& train) {
  struct Arguments {
    rfgf::RfgfData<std::string> paths;
    rfgf::RfgfOptions options;
    std::string output;
    bool quiet = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  rfgf::RfgfData<std::string>& paths = arguments->paths;
  CLI::App& command =
      *train.add_subcommand("rfgf", "A rating model that explains itself and learns new users");
  command
      .add_option("RATINGS", paths.ratings, "Rows of user, item and rating, or MovieLens's file")
      ->required();
  command.add_option("-o,--output", arguments->output, "The .efm file to write")->required();
  command.add_option("--users", paths.users, "A table of users' side features, such as age");
  command.add_option("--items", paths.items, "A table of items' side features, such as genre");
  command.add_option("--test", paths.test_ratings, "Ratings whose RMSE is shown for each epoch");
  add_options(command, options::bind_rfgf_options(arguments->options));
  command.add_flag("-q,--quiet", arguments->quiet, "Print only errors");
  command.footer(
      "Example:\n  edgefm train rfgf ratings.csv --users users.csv --items movies.csv -o "
      "model.efm");
  command.callback([arguments] {
    const rfgf::RfgfData<std::string>& data = arguments->paths;
    std::vector<std::string> inputs{data.ratings, data.users.value_or(""), data.items.value_or(""),
                                    data.test_ratings.value_or("")};
    if (const auto& source = arguments->options.init_model) {
      inputs.push_back(std::get<std::string>(*source));
    }
    check_outputs({arguments->output}, inputs);
    if (!arguments->quiet) {
      arguments->options.log = [](std::string_view line) { std::print(stderr, "{}\n", line); };
    }
    const serialize::Image image =
        serialize::pack(rfgf::train_rfgf_on_files(data, arguments->options), {});
    write_outputs({{arguments->output, make_bytes_view(image.data(), image.size)}}, inputs);
    if (!arguments->quiet)
      std::print(stderr, "wrote {}: {} bytes, f32\n", arguments->output, image.size);
  });
}

}  // namespace edgefm::cli
