// Each of these adds a subcommand, with its options and a callback that throws if it fails.
#pragma once

#include <CLI/CLI.hpp>

namespace edgefm::cli {

void add_convert_command(CLI::App& app);
void add_train_command(CLI::App& app);
void add_rfgf_command(CLI::App& train);
void add_score_command(CLI::App& app);
void add_eval_command(CLI::App& app);
void add_rank_command(CLI::App& app);
void add_similar_command(CLI::App& app);
void add_explain_command(CLI::App& app);
void add_new_user_command(CLI::App& app);
void add_inspect_command(CLI::App& app);
void add_embed_command(CLI::App& app);
void add_diff_command(CLI::App& app);
void add_patch_command(CLI::App& app);
void add_bench_command(CLI::App& app);

}  // namespace edgefm::cli
