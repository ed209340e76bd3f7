#include <memory>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "evaluate/rank_file.h"

namespace edgefm::cli {

void add_rank_command(CLI::App& app) {
  const auto arguments = std::make_shared<evaluate::RankRequest>();
  CLI::App& command = *app.add_subcommand("rank", "Print the best items for each context");
  command.add_option("MODEL", arguments->model, "An .efm file")->required();
  command
      .add_option("CONTEXTS", arguments->contexts,
                  "Rows without the item's fields: libsvm, libffm or CSV; - is standard input")
      ->required();
  CLI::Option* items = command.add_option(
      "--items", arguments->items, "A file of items, or a field's name; by default the catalogue");
  command.add_option("--id", arguments->id_column, "The column of the items' ids, if not detected")
      ->needs(items);
  add_top_options(command, arguments->top, arguments->excluded);
  command.add_option("--exclude-pairs", arguments->excluded_pairs,
                     "A table of users and the items to leave out for each");
  command.add_flag_callback(
      "--raw", [arguments] { arguments->output = inference::Output::kRaw; },
      "Print scores before the link and the clamp");
  add_row_options(command, arguments->options);
  add_options(command, {options::bind_threads_option(arguments->threads)});
  command.footer("Example:\n  edgefm rank model.efm users.csv --items films.csv --top 5");
  command.callback([arguments] { print_notes(evaluate::rank_rows(*arguments, write_stdout)); });
}

}  // namespace edgefm::cli
