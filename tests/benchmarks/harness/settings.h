#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace edgefm::benchmarks {

// The command line of both programs.
struct Settings {
  std::vector<std::string> names;
  std::vector<std::string> prefixes;
  std::vector<std::string> precisions = {"int8"};
  std::vector<std::string> paths = {"best"};
  std::vector<size_t> batches = {1, 256};
  std::vector<std::string> peers = {"all"};
  std::string trained;
  uint32_t drawn = 3;
  uint32_t seed = 1;
  int rounds = 9;
  bool cliffs = false;
  bool csv = false;

  bool is_selected(const std::string& workload) const;
  bool is_peer_requested(const std::string& peer) const;
};

// Parses the command line into `defaults`, calls `run` and returns the exit status.
int run_program(int argc, char** argv, const char* description, Settings defaults,
                void (*run)(const Settings&));

}  // namespace edgefm::benchmarks
