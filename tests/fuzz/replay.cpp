// Runs each target on its seeds, and on the regression inputs in findings/.
#include <doctest/doctest.h>

#include <filesystem>

#include "fuzz/target.h"
#include "support/temp_dir.h"

namespace edgefm::fuzz {

TEST_CASE("seed corpus parses; truncated seeds do not crash") {
  for (const Target& target : get_all_targets()) {
    const std::vector<std::string> seeds = target.seeds();
    CHECK(!seeds.empty());
    for (size_t i = 0; i < seeds.size(); ++i) {
      CHECK_MESSAGE(target.run(seeds[i]), std::string(target.name), ", seed ", i + 1);
      CHECK_NOTHROW(target.run(std::string_view(seeds[i]).substr(0, seeds[i].size() / 2)));
    }
  }
}

TEST_CASE("inputs of fixed bugs do not crash") {
  for (const Target& target : get_all_targets()) {
    std::error_code ignored_error;
    const auto directory = std::filesystem::path(EDGEFM_FINDINGS) / target.name;
    for (const auto& entry : std::filesystem::directory_iterator(directory, ignored_error)) {
      INFO(entry.path().string());
      CHECK_NOTHROW(target.run(testing::read_file(entry.path())));
    }
  }
}

}  // namespace edgefm::fuzz
