#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <print>

#include "base/output_file.h"
#include "base/text_table.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "features/new_user_files.h"
#include "inference/new_user.h"
#include "io/line_reader.h"
#include "report/json_text.h"

namespace edgefm::cli {
namespace {

struct NewUserArguments {
  std::string model;
  std::vector<std::string> traits;
  std::string ratings;
  std::string state;
  std::string saved_state;
  std::vector<std::string> items;
  std::string explained;
  features::NewUserRankOptions ranking;
  bool json = false;
};

void warn_about_unknown_items(const std::vector<std::string>& items, const char* outcome) {
  if (items.empty()) return;
  std::print(stderr, "edgefm: the model lacks {} of the items, such as {}; {}\n", items.size(),
             quote_excerpt(items[0]), outcome);
}

void run_new_user(const NewUserArguments& arguments) {
  // The state may be saved over the one that was read.
  const std::vector<std::string> inputs{arguments.model, arguments.ratings};
  check_outputs({arguments.saved_state}, inputs);
  inference::NewUser user(inference::LoadedModel::from_file(arguments.model));
  for (const std::string& trait : arguments.traits) {
    const size_t equals = trait.find('=');
    if (equals == std::string::npos) fail("--trait takes NAME=VALUE, not {}", quote_excerpt(trait));
    user.add_trait(trait.substr(0, equals), trait.substr(equals + 1));
  }
  if (!arguments.state.empty()) features::restore_from_file(user, arguments.state);
  if (!arguments.ratings.empty()) {
    warn_about_unknown_items(features::add_ratings_from_file(user, arguments.ratings),
                             "their ratings are skipped");
  }

  std::vector<std::string> unknown;
  for (const std::string& item : arguments.items) {
    if (!user.knows(item)) unknown.push_back(item);
  }
  if (!arguments.explained.empty() && !user.knows(arguments.explained))
    unknown.push_back(arguments.explained);
  warn_about_unknown_items(unknown, "they score as an average item");

  std::string text;
  if (!arguments.items.empty()) {
    text = features::format_predictions(user, arguments.items);
  } else if (arguments.explained.empty()) {
    std::string notes;
    text = features::format_ranking(user, arguments.ranking, notes);
    print_notes(notes);
  } else {
    const inference::RatingExplanation explanation = user.explain(arguments.explained);
    text = arguments.json ? report::format_json_line(inference::make_explanation_json(explanation))
                          : inference::format_explanation(explanation);
  }
  // First, since a reader that closes its pipe ends the process.
  if (!arguments.saved_state.empty())
    write_outputs({{arguments.saved_state, user.state()}}, inputs);
  write_stdout(text);
}

}  // namespace

void add_new_user_command(CLI::App& app) {
  const auto arguments = std::make_shared<NewUserArguments>();
  CLI::App& command =
      *app.add_subcommand("new-user", "Predict for a user whom an RFGF model has never seen");
  command.add_option("MODEL", arguments->model, "An .efm file from `edgefm train rfgf`")
      ->required();
  command
      .add_option("--trait", arguments->traits, "A side feature, as NAME=VALUE; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--ratings", arguments->ratings,
                     "The user's ratings: rows of item and rating");
  command.add_option("--state", arguments->state, "Start from a saved fold-in state");
  command.add_option("--save-state", arguments->saved_state, "Save the state, as a device would");
  CLI::Option* items =
      command
          .add_option(
              "--item", arguments->items,
              "An item to predict; may be repeated. By default all that are not rated, best first")
          ->allow_extra_args(false);
  CLI::Option* explain =
      command.add_option("--explain", arguments->explained, "Split this item's score into terms")
          ->excludes(items);
  command.add_option("--top", arguments->ranking.top, "Print only this many of the best items")
      ->check(CLI::Range(1, INT32_MAX))
      ->excludes(items, explain);
  command
      .add_option("--exclude", arguments->ranking.excluded,
                  "An item's id to leave out; may be repeated")
      ->allow_extra_args(false)
      ->excludes(items, explain);
  command
      .add_flag("--include-rated", arguments->ranking.include_rated,
                "Also rank the items in --ratings")
      ->excludes(items, explain);
  command.add_flag("--json", arguments->json, "Print the explanation as JSON")->needs(explain);
  command.footer(
      "Example:\n  edgefm new-user model.efm --trait age=24 --trait gender=F --ratings mine.csv");
  command.callback([arguments] { run_new_user(*arguments); });
}

}  // namespace edgefm::cli
