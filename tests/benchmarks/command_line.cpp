#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "harness/settings.h"

namespace edgefm::benchmarks {

bool Settings::is_peer_requested(const std::string& peer) const {
  return std::ranges::contains(peers, "all") || std::ranges::contains(peers, peer);
}

bool Settings::is_selected(const std::string& workload) const {
  const auto has_prefix = [&](const std::string& prefix) { return workload.starts_with(prefix); };
  return (names.empty() && prefixes.empty()) || std::ranges::contains(names, workload) ||
         std::ranges::any_of(prefixes, has_prefix);
}

int run_program(int argc, char** argv, const char* description, Settings defaults,
                void (*run)(const Settings&)) try {
  Settings& settings = defaults;
  CLI::App app(description);
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("NAME", settings.names, "Only these workloads");
  app.add_option("--filter", settings.prefixes, "Only workloads whose names have these prefixes");
  app.add_option("--precisions", settings.precisions, "edgefm's precisions");
  app.add_option("--path", settings.paths, "edgefm's kernel paths, such as avx2");
  app.add_option("--batches", settings.batches, "Rows in each call")->check(CLI::Range(1, 4096));
  app.add_option("--peers", settings.peers, "Peers to time, if they are built in")
      ->check(CLI::IsMember({"all", "none", "Eigen", "xLearn", "ORT", "LiteRT", "OpenVINO"}));
  app.add_option("--trained", settings.trained, "Train each DeepFM, and keep it in this directory");
  app.add_option("--drawn", settings.drawn, "Scoring: extra workloads of random shape");
  app.add_option("--seed", settings.seed, "Seed of the random shapes");
  app.add_flag("--cliffs", settings.cliffs, "Scoring: compare other shapes with the standard ones");
  app.add_option("--rounds", settings.rounds, "Timed rounds for each contender")
      ->check(CLI::PositiveNumber);
  app.add_flag("--csv", settings.csv, "Print every contender's figures, and no ratios");
  CLI11_PARSE(app, argc, argv);
  run(settings);
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}

}  // namespace edgefm::benchmarks
