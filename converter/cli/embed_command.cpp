#include <cstdio>
#include <memory>

#include "cli/commands.h"
#include "report/c_source.h"

namespace edgefm::cli {

void add_embed_command(CLI::App& app) {
  auto request = std::make_shared<report::EmbedRequest>();
  CLI::App* command = app.add_subcommand("embed", "Write a model as C source, for firmware");
  command->add_option("MODEL", request->model_path, "An .efm file")->required();
  command
      ->add_option("-o,--output", request->source_path,
                   "The C file. A header with sizes and field numbers goes beside it")
      ->required();
  command->add_option("--name", request->name,
                      "Starts every identifier (default: the C file's name)");
  command->add_option("--section", request->section, "The linker section that holds the array");
  command->footer("Example:\n  edgefm embed clicks.efm -o src/clicks.c");
  command->callback([request] {
    const std::string header = report::embed_model(*request);
    std::fprintf(stderr, "wrote %s and %s\n", request->source_path.c_str(), header.c_str());
  });
}

}  // namespace edgefm::cli
