#include <format>
#include <memory>
#include <string>
#include <vector>

#include "base/output_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "features/exclusions.h"
#include "inference/ranker.h"
#include "io/record_splitter.h"

namespace edgefm::cli {
namespace {

struct SimilarArguments {
  std::string model;
  std::vector<std::string> items;
  std::vector<std::string> excluded;
  uint32_t top = 10;
};

void print_similar_items(const SimilarArguments& arguments) {
  const inference::LoadedModel model = inference::LoadedModel::from_file(arguments.model);
  std::string text = "query,rank,item,score\n";
  std::string notes;
  try {
    inference::require_catalogue(model);
    inference::Ranker ranker(model);
    notes = features::exclude_ids(ranker, arguments.excluded).describe("--exclude");
    for (const std::string& id : arguments.items) {
      const uint32_t query = ranker.require_item(id);
      uint32_t rank = 0;
      for (const edgefm_ranked& item : ranker.rank_similar(query, arguments.top)) {
        text +=
            std::format("{},{},{},{}\n", io::format_csv_cell(ranker.item_id(query)), ++rank,
                        io::format_csv_cell(ranker.item_id(item.index)), format_number(item.score));
      }
    }
  } catch (const Error& error) {
    fail("{}: {}", arguments.model, error.what());
  }
  write_stdout(text);
  print_notes(notes);
}

}  // namespace

void add_similar_command(CLI::App& app) {
  const auto arguments = std::make_shared<SimilarArguments>();
  CLI::App& command = *app.add_subcommand("similar", "Print the items most similar to an item");
  command.add_option("MODEL", arguments->model, "An .efm file with a catalogue")->required();
  command.add_option("ITEM", arguments->items, "The ids of one or more items")->required();
  add_top_options(command, arguments->top, arguments->excluded);
  command.footer("Example:\n  edgefm similar model.efm 197 --top 5");
  command.callback([arguments] { print_similar_items(*arguments); });
}

}  // namespace edgefm::cli
