// Outputs are written atomically: a failure neither loses nor truncates a file.
#include <sys/resource.h>

#include <filesystem>

#include "base/output_file.h"
#include "helpers.h"

namespace edgefm::testing {
namespace {

TEST_CASE("an output never replaces an input, under any of its names") {
  const TempDir dir;
  const std::string input = dir.write("input", "precious");
  std::filesystem::create_symlink(input, dir.path("soft"));
  std::filesystem::create_hard_link(input, dir.path("hard"));
  for (const char* name : {"input", "./input", "soft", "hard"}) {
    CHECK_THROWS_ERROR(write_outputs({{dir.path(name), "new"}}, {input}),
                       "would overwrite the input");
  }
  CHECK(read_file(input) == "precious");
  CHECK_THROWS_ERROR(write_outputs({{dir.path("a"), "1"}, {dir.path("./a"), "2"}}, {}),
                     "two outputs");
  CHECK_THROWS_ERROR(write_outputs({{dir.path("absent/a"), "1"}}, {}), "No such file");
  CHECK_THROWS_ERROR(write_outputs({{dir.path(), "1"}}, {}), "Is a directory");
}

TEST_CASE("if one output exceeds the file size limit, none changes and no temporary file remains") {
  const TempDir dir;
  const std::string first = dir.write("first", "old");
  const std::string second = dir.write("second", "old");
  rlimit original_limit{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &original_limit) == 0);
  const rlimit small{100, original_limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  std::string message;
  try {
    write_outputs({{first, "new"}, {second, std::string(1000, 'x')}}, {});
  } catch (const Error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &original_limit);
  CHECK(contains(message, "second: cannot write"));
  CHECK(read_file(first) + read_file(second) == "oldold");
  CHECK(dir.file_count() == 2);
}

TEST_CASE("replacing a file keeps its permissions, and a link to it") {
  const TempDir dir;
  const std::string target = dir.write("target", "old");
  const auto owner_only = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(target, owner_only);
  std::filesystem::create_symlink(target, dir.path("link"));
  write_outputs({{dir.path("link"), "new"}}, {});
  CHECK(read_file(target) == "new");
  CHECK(std::filesystem::status(target).permissions() == owner_only);
}

}  // namespace
}  // namespace edgefm::testing
