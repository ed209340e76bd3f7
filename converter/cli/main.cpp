#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "cli/commands.h"

namespace edgefm::cli {
namespace {

// Describes an argument error, and names the command that prints help.
std::string format_usage_error(const CLI::App* app, const CLI::Error& error) {
  std::string command = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands()[0];
    command += " " + app->get_name();
  }
  std::string choices;
  for (const CLI::App* choice : app->get_subcommands({})) {
    choices += (choices.empty() ? "" : ", ") + choice->get_name();
  }
  const std::string cause = choices.empty() ? error.what() : "next comes one of " + choices;
  return command + ": " + cause + "\nSee " + command + " --help\n";
}

int run(int argc, char** argv) {
  CLI::App app("Converts, trains and runs factorization models for devices.", "edgefm");
  app.set_version_flag("--version", "edgefm " EDGEFM_VERSION);
  app.require_subcommand(1);
  app.failure_message(format_usage_error);
  for (const auto add :
       {add_convert_command, add_train_command, add_score_command, add_eval_command,
        add_rank_command, add_similar_command, add_explain_command, add_new_user_command,
        add_inspect_command, add_embed_command, add_diff_command, add_patch_command,
        add_bench_command}) {
    add(app);
  }
  CLI11_PARSE(app, argc, argv);
  return 0;
}

}  // namespace
}  // namespace edgefm::cli

int main(int argc, char** argv) {
  try {
    return edgefm::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("edgefm: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "edgefm: %s\n", error.what());
  }
  return 1;
}
