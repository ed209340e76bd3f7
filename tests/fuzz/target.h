// The fuzz targets, shared by the libFuzzer program and the corpus replay.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "serialize/image.h"

namespace edgefm::fuzz {

struct Target {
  std::string_view name;
  // Whether the product accepted the input. A crash or a failed `require` is a finding.
  bool (*run)(std::string_view input);
  // Inputs that it accepts.
  std::vector<std::string> (*seeds)();
};

std::vector<Target> get_runtime_targets();
std::vector<Target> get_storage_targets();
std::vector<Target> get_importer_targets();
std::vector<Target> get_reader_targets();

inline std::vector<Target> get_all_targets() {
  std::vector<Target> all = get_runtime_targets();
  for (const Target& target : get_storage_targets()) all.push_back(target);
#ifdef EDGEFM_FUZZ_CONVERTER
  for (const auto& more : {get_importer_targets(), get_reader_targets()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
#endif
  return all;
}

inline void require(bool condition, const char* invariant) {
  if (condition) return;
  std::fprintf(stderr, "invariant violated: %s\n", invariant);
  std::abort();
}

// Copies `input` with a valid length and checksum, so that corruption reaches the later checks.
serialize::Image repair_header(std::string_view input);

// The golden files of a format version.
std::vector<std::string> read_golden_seeds(uint32_t version);
// Those of the current version, which have every required feature.
std::vector<std::string> make_model_seeds();

}  // namespace edgefm::fuzz
