#include <memory>
#include <optional>
#include <string>

#include "base/output_file.h"
#include "cli/commands.h"
#include "report/inspect.h"
#include "report/vocabulary_listing.h"

namespace edgefm::cli {
namespace {

struct InspectArguments {
  std::string model;
  std::optional<std::string> vocabulary_field;
  bool json = false;
};

}  // namespace

void add_inspect_command(CLI::App& app) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App& command =
      *app.add_subcommand("inspect", "Show a model's contents, and what it needs of a device");
  command.add_option("MODEL", arguments->model, "An .efm")->required()->type_name("");
  command
      .add_option("--vocabulary", arguments->vocabulary_field,
                  "Print only this field's values and their ids, as CSV")
      ->type_name("FIELD");
  command.add_flag("--json", arguments->json, "Print JSON");
  command.footer(
      "Examples:\n  edgefm inspect model.efm\n  edgefm inspect f32.efm --vocabulary city");
  command.callback([arguments] {
    const inference::LoadedModel model = inference::LoadedModel::from_file(arguments->model);
    if (arguments->vocabulary_field) {
      write_stdout(report::format_vocabulary(model, *arguments->vocabulary_field, arguments->json));
      return;
    }
    write_stdout(arguments->json ? report::format_inspection_json(model)
                                 : report::format_inspection_text(model));
  });
}

}  // namespace edgefm::cli
