// Past each limit in docs/reference/limits.md a command refuses, with little memory and time to do
// it in.
#include <dlfcn.h>
#include <sys/resource.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "format.h"
#include "helpers.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

bool is_sanitized() { return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr; }

void limit_memory_and_time() {
  const rlimit seconds{10, 10};
  setrlimit(RLIMIT_CPU, &seconds);
  // AddressSanitizer reserves terabytes at the start, so under it only its own cap can apply.
  const rlimit bytes{128U << 20U, 128U << 20U};
  if (!is_sanitized()) setrlimit(RLIMIT_DATA, &bytes);
  setenv("ASAN_OPTIONS", "max_allocation_size_mb=128", 1);
}

void check_error_under_limits(const std::vector<std::string>& command, const char* expected_text) {
  const testing::CommandResult result = run_edgefm(command, limit_memory_and_time);
  INFO(command[0], ": ", result.err);
  CHECK(result.status == 1);
  CHECK(contains(result.err, expected_text));
}

std::string repeat_text(const std::string& text, size_t count) {
  std::string all = text;
  while (all.size() < count * text.size()) all += all;
  return all.substr(0, count * text.size());
}

// A sparse file, which takes no disk space.
std::string create_sparse_file(const TempDir& dir, const std::string& start, uint64_t size) {
  std::string path = dir.write("huge", start);
  std::filesystem::resize_file(path, size);
  return path;
}

std::string make_libffm_header(uint32_t features, uint32_t fields, uint32_t k) {
  const std::array<uint32_t, 4> header{features, fields, k, 1};
  return {reinterpret_cast<const char*>(header.data()), 13};
}

TEST_CASE("a source past a limit is refused before its weights are read") {
  const TempDir dir;
  const auto check = [&](const std::string& source, const char* expected_text) {
    check_error_under_limits({"convert", source, "-o", dir.path("out.efm")}, expected_text);
  };
  const auto check_binary = [&](uint32_t features, uint32_t fields, uint32_t k,
                                const char* expected_text) {
    check(create_sparse_file(dir, make_libffm_header(features, fields, k),
                             13 + 8ULL * features * fields * k),
          expected_text);
  };
  check_binary(100000, 4097, 1, "the limit is 4096 fields");
  check_binary(1000, 1, 262145, "the limit is 262144 factors");
  check_binary(50000000, 30, 3, "the limit is 4294836224 weights");
  if (!is_sanitized()) check_binary(10000000, 30, 3, "huge: there is not enough memory");
  check(create_sparse_file(dir, make_libffm_header(1U << 20U, 39, 4), 1U << 30U),
        "it is cut short");
  check(dir.write("text", "n 4000000000\nm 39\nk 4\nnormalization 1\n"), "weights");
  check(dir.write("text", "n 20000000\nm 39\nk 4\nnormalization 1\n"), "cut short");
  check(dir.write("text", "#pairwise interactions Vj,f\n" + repeat_text("1 ", 262145) + "\n"),
        "line 2: k = 262145, but the limit is 262144 factors");
  check("/dev/zero", "not the header of a model");
  CHECK(!std::filesystem::exists(dir.path("out.efm")));
}

TEST_CASE("a huge file is not read if it is not a model or its declared size exceeds the limit") {
  const TempDir dir;
  check_error_under_limits({"inspect", create_sparse_file(dir, "", 1ULL << 33U)},
                           "not an edgefm model");
  std::string model =
      copy_image_bytes(testing::get_sample_model("linear").packed(format::Precision::F32));
  const uint32_t size = format::kMaxFileSize + 1;
  std::memcpy(&model[format::kChecksumOffset - sizeof(size)], &size, sizeof(size));
  check_error_under_limits({"inspect", create_sparse_file(dir, model, size)},
                           edgefm_status_text(EDGEFM_ERROR_MALFORMED));
}

TEST_CASE("rows past a limit are refused at their line") {
  const TempDir dir;
  const std::string model = dir.write(
      "model", copy_image_bytes(testing::get_sample_model("fm").packed(format::Precision::Int8)));
  const auto check = [&](const std::string& rows, const char* expected_text) {
    check_error_under_limits({"score", model, rows, "--threads", "1"}, expected_text);
  };
  check(dir.write("rows", "1 2:1\n1 " + repeat_text("3:1 ", 1U << 22U)),
        "line 2: longer than the limit of 16 MiB");
  check(dir.write("rows", "1 2:1\n1 4294967296:1\n"), "line 2");
  check("/dev/zero", "line 1: a zero byte");
}

TEST_CASE("training refuses a model that could not be stored, before it starts") {
  const TempDir dir;
  const auto check = [&](const char* kind, const char* rows, const char* k,
                         const char* expected_text) {
    check_error_under_limits(
        {"train", kind, dir.write("rows", rows), "-k", k, "-o", dir.path("out")}, expected_text);
  };
  // With 4096 fields and k = 64, each id in use takes 1 MiB.
  std::string rows = "0 4095:0:1\n";
  for (int id = 1; id < 2100; ++id) rows += "1 0:" + std::to_string(id) + ":1\n";
  check("ffm", rows.c_str(), "64", "2 GB");
  check("ffm", "1 4096:1:1\n0 0:2:1\n", "4", "at most 4096 fields");
}

}  // namespace
}  // namespace edgefm::testing
