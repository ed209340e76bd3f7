// Options and output that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdio>
#include <print>
#include <string>
#include <string_view>

#include "features/row_reader.h"
#include "options/reading_options.h"

namespace edgefm::cli {

void add_options(CLI::App& command, const options::OptionList& list);

inline void add_row_options(CLI::App& command, features::RowOptions& options) {
  command.add_option("--label", options.label_column,
                     "The label's column; by default the one used in training, or \"label\"");
  command.add_flag("--encoded", options.encoded,
                   "Cells hold ids and scaled numbers, not raw values");
  add_options(command, {options::bind_separator_option(options.separator)});
  add_options(command, options::bind_text_format_options(options.text_format));
  add_options(command, options::bind_rating_column_options(options.rating_columns));
  command
      .add_option_function<std::string>(
          "--empty-rows",
          [&options](const std::string& action) { options.keeps_empty_rows = action == "keep"; },
          "Whether a table's rows of empty cells are data, where that is ambiguous")
      ->check(CLI::IsMember({"keep", "skip"}));
}

// The arguments that score and eval share.
struct ScoringArguments {
  std::string model;
  std::string rows;
  features::RowOptions options;
  unsigned threads = 0;

  void add_to(CLI::App& command) {
    command.add_option("MODEL", model, "An .efm file")->required();
    command.add_option("ROWS", rows, "libsvm, libffm or CSV rows; - is standard input")->required();
    add_row_options(command, options);
    add_options(command, {options::bind_threads_option(threads)});
  }
};

// Each of `lines` ends in '\n'.
inline void print_notes(std::string_view lines) {
  while (!lines.empty()) std::print(stderr, "edgefm: {}\n", pop_line(lines));
}

inline void report_unknown(const features::UnknownCounts& unknown,
                           const features::RowReader& rows) {
  print_notes(unknown.describe(rows.model(), rows.lines().name()));
  print_notes(unknown.describe_imputed(rows.model(), rows.lines().name()));
}

// Adds --top and --exclude.
void add_top_options(CLI::App& command, uint32_t& top, std::vector<std::string>& excluded);

}  // namespace edgefm::cli
