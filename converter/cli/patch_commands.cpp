#include <memory>
#include <print>
#include <string>

#include "base/text_table.h"
#include "cli/commands.h"
#include "convert/patch_files.h"

namespace edgefm::cli {
namespace {

struct PatchArguments {
  std::string old_path;
  std::string input_path;
  std::string output_path;
};

}  // namespace

void add_diff_command(CLI::App& app) {
  const auto arguments = std::make_shared<PatchArguments>();
  CLI::App& command = *app.add_subcommand("diff", "Write a patch from one model to another");
  command.add_option("OLD", arguments->old_path, "The deployed .efm")->required();
  command.add_option("NEW", arguments->input_path, "Its replacement")->required();
  command.add_option("-o,--output", arguments->output_path, "The patch")->required();
  command.footer(
      "Example:\n  edgefm convert retrained.efm -o next.efm --compatible-with old.efm\n"
      "  edgefm diff old.efm next.efm -o next.patch");
  command.callback([arguments] {
    const auto [patch_size, model_size] =
        convert::write_patch(arguments->old_path, arguments->input_path, arguments->output_path);
    std::print(stderr, "wrote {}: {} bytes, {} of {}\n", arguments->output_path,
               format_grouped_digits(patch_size),
               format_percent(static_cast<double>(patch_size), static_cast<double>(model_size)),
               arguments->input_path);
  });
}

void add_patch_command(CLI::App& app) {
  const auto arguments = std::make_shared<PatchArguments>();
  CLI::App& command = *app.add_subcommand("patch", "Apply a patch to a model, as a device does");
  command.add_option("OLD", arguments->old_path, "The .efm that the patch was made for")
      ->required();
  command.add_option("PATCH", arguments->input_path, "From diff; - is standard input")->required();
  command.add_option("-o,--output", arguments->output_path, "The new .efm")->required();
  command.footer("Example:\n  edgefm patch old.efm next.patch -o next.efm");
  command.callback([arguments] {
    const convert::PatchSizes sizes = convert::write_patched_model(
        arguments->old_path, arguments->input_path, arguments->output_path);
    std::print(stderr, "wrote {}: {} bytes\n", arguments->output_path,
               format_grouped_digits(sizes.model_size));
  });
}

}  // namespace edgefm::cli
