// Model files that are corrupt, of an unknown format, or saved again by an editor.
#include "importers/import.h"

#include <cmath>
#include <cstring>
#include <random>

#include "helpers.h"

namespace edgefm::testing {
namespace {

template <typename Number>
std::string patch_bytes(std::string bytes, size_t offset, Number value) {
  std::memcpy(&bytes[offset], &value, sizeof(value));
  return bytes;
}

std::vector<float> collect_weights(const importers::Source& source) {
  std::vector<float> weights = {source.model.bias};
  for (const model::Matrix& table : source.model.tables) {
    weights.insert(weights.end(), table.values.begin(), table.values.end());
  }
  return weights;
}

TEST_CASE("a truncated model is rejected with its file name") {
  const TempDir dir;
  for (const char* name : {"libffm-sse-k4.bin", "xlearn-fm-adagrad.bin", "libffm-1.11.txt",
                           "libfm-sgd.txt", "libfm-linear.txt"}) {
    const std::string contents = read_file(get_fixture_path(name));
    for (size_t size = 0; size + 2 < contents.size();
         size += size < 64 || size + 24 > contents.size() ? 1 : 37) {
      CAPTURE(name);
      CAPTURE(size);
      CHECK_THROWS_ERROR(importers::import_model(dir.write("cut", contents.substr(0, size))),
                         "/cut: ");
    }
  }
}

TEST_CASE("errors for invalid headers, non-finite weights and unknown formats state the cause") {
  const TempDir dir;
  const auto import = [&](const std::string& bytes) {
    return importers::import_model(dir.write("m", bytes));
  };
  const std::string libffm = read_file(get_fixture_path("libffm-sse-k4.bin"));
  const std::string xlearn = read_file(get_fixture_path("xlearn-fm-adagrad.bin"));
  CHECK_THROWS_ERROR(import(patch_bytes(libffm, 0, INT32_MAX)), "2147483647 features");
  CHECK_THROWS_ERROR(import(patch_bytes(libffm, 0, 1 << 20)), "but the file has 2957");
  CHECK_THROWS_ERROR(import(patch_bytes(libffm, 4, INT32_MAX)), "the limit is 4096 fields");
  CHECK_THROWS_ERROR(import(patch_bytes(libffm, 13 + 32, NAN)),
                     "byte 45: a weight of feature 0 is nan");
  CHECK_THROWS_ERROR(import(patch_bytes(xlearn, 10, UINT64_MAX)), "byte 10: a name of");
  CHECK_THROWS_ERROR(import(patch_bytes(xlearn, 39, UINT32_MAX)), "the limit is");
  CHECK_THROWS_ERROR(import(patch_bytes(xlearn, 43, 0)), "0 numbers for each weight");
  CHECK_THROWS_ERROR(import("n 200000000\nm 4\nk 4\nnormalization 1\n"), "ends before \"w0,0\"");
  CHECK_THROWS_ERROR(import("#pairwise interactions Vj,f\n1 2\n-nan 2\n"),
                     "line 3: the weight \"-nan\"");
  CHECK_THROWS_ERROR(import("#pairwise interactions Vj,f\n1 2\n1,5 2\n"),
                     "\"1,5\" is not a number");
  CHECK_THROWS_ERROR(import("bias: 0\ni_0: 1\ni_2: 1\n"), "line 3: expected \"i_1:\"");
  CHECK_THROWS_ERROR(import("bias: 0\ni_0: 0.12"), "may be cut short");
  CHECK_THROWS_ERROR(import(""), "empty");
  CHECK_THROWS_ERROR(import("1 3:1 7:1\n"), "is not the start of a model");
  CHECK_THROWS_ERROR(import(std::string("PK\3\4\0\0\0\0", 8)), "edgefm.convert");
}

TEST_CASE("a text model that an editor has saved gives the same weights") {
  const TempDir dir;
  for (const char* name :
       {"libfm-sgd.txt", "libfm-linear.txt", "libffm-1.14.txt", "xlearn-ffm-adagrad.txt"}) {
    CAPTURE(name);
    const std::string clean = read_file(get_fixture_path(name));
    const std::vector<float> weights =
        collect_weights(importers::import_model(get_fixture_path(name)));
    for (const std::string& variant :
         {replace_all(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean, replace_all(clean, " ", "\t"),
          replace_all(clean, " ", "   "), replace_all(clean, "\n", "\n\n"),
          "# trained today\n\n" + clean}) {
      CHECK(collect_weights(importers::import_model(dir.write("variant", variant))) == weights);
    }
  }
  CHECK(collect_weights(importers::import_model(dir.write("unended", "bias: 2\ni_0: 0.123456"))) ==
        std::vector{2.0F, 0.123456F});
}

TEST_CASE("xLearn's padding is kept only where it holds weights") {
  CHECK(model::factor_count(
            importers::import_model(get_fixture_path("xlearn-fm-ftrl-nonorm.bin")).model) == 8);
  CHECK(model::factor_count(
            importers::import_model(get_fixture_path("xlearn-fm-sgd-regression.bin")).model) == 3);
}

TEST_CASE("a model from a 32-bit xLearn has shorter string lengths") {
  const TempDir dir;
  const std::string path = get_fixture_path("xlearn-fm-adagrad.bin");
  const std::string narrow = read_file(path).erase(14, 4).erase(4, 4);
  CHECK(collect_weights(importers::import_model(dir.write("narrow", narrow))) ==
        collect_weights(importers::import_model(path)));
}

TEST_CASE("a changed byte gives a consistent model or an error") {
  const TempDir dir;
  std::mt19937 random(1);
  int rejected_count = 0;
  for (const char* name : {"libffm-nosse-k4.bin", "xlearn-ffm-adagrad.bin", "libffm-1.11.txt",
                           "libfm-sgd.txt", "xlearn-fm-adagrad.txt"}) {
    for (int trial = 0; trial < 100; ++trial) {
      std::string bytes = read_file(get_fixture_path(name));
      bytes[random() % (trial % 2 == 0 ? 56 : bytes.size())] = static_cast<char>(random());
      try {
        const importers::Source source = importers::import_model(dir.write("changed", bytes));
        CHECK_NOTHROW(model::check_model(source.model));
      } catch (const Error&) {
        ++rejected_count;
      }
    }
  }
  CHECK(rejected_count > 100);
}

}  // namespace
}  // namespace edgefm::testing
