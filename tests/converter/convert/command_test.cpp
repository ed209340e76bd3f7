// `edgefm convert` and `edgefm inspect`, as a user runs them.
#include <nlohmann/json.hpp>

#include "helpers.h"

namespace edgefm::testing {
namespace {

TEST_CASE("convert writes a model that inspect describes") {
  const TempDir dir;
  const std::string demo = EDGEFM_FIXTURES "/demo/";
  const std::string model = dir.path("model.efm");
  const auto converted =
      run_edgefm({"convert", demo + "model.bin", "-o", model, "--rows", demo + "rows.txt",
                  "--expect", demo + "expected.txt", "--user-version", "7", "--self-test", "3"});
  REQUIRE(converted.status == 0);
  CHECK(converted.err.empty());
  CHECK(contains(converted.out, "--normalize false"));
  CHECK(contains(converted.out, "measured on 200 rows"));

  CHECK(contains(run_edgefm({"inspect", model}).out, "FM, k = 16, 194 features"));
  const auto json = nlohmann::json::parse(run_edgefm({"inspect", model, "--json"}).out);
  CHECK(json["file_size"] == read_file(model).size());
  CHECK(json["id_space"] == "global");
  CHECK(json["parts"] == nlohmann::json::array({"fm", "int8"}));
  CHECK(json["user_version"] == 7);
  CHECK(json["test_row_count"] == 3);
}

TEST_CASE("bench reports the runtime's kernel names for each path") {
  const TempDir dir;
  const std::string path = dir.path("model.efm");
  REQUIRE(run_edgefm({"convert", get_fixture_path("libffm-sse-k4.bin"), "-o", path}).status == 0);
  const std::string text = run_edgefm({"bench", path, "--seconds=0", "--all-paths"}).out;
  const auto json = nlohmann::json::parse(
      run_edgefm({"bench", path, "--seconds=0", "--all-paths", "--json"}).out);

  inference::LoadedModel model = inference::LoadedModel::from_file(path);
  size_t path_count = 0;
  for (edgefm_path kernel_path = 0; kernel_path < EDGEFM_PATH_COUNT; ++kernel_path) {
    if (edgefm_set_path(model.get(), kernel_path) != EDGEFM_OK) continue;
    edgefm_kernel_info expected{};
    REQUIRE(edgefm_get_kernels(model.get(), &expected) == EDGEFM_OK);
    CHECK(json.at("paths").at(path_count++).at("kernels") ==
          nlohmann::json{{"path", edgefm_path_name(expected.path)},
                         {"row", expected.row},
                         {"fast_row", expected.fast_row},
                         {"batch", expected.batch}});
    CHECK(contains(text, expected.row));
  }
  CHECK(json.at("paths").size() == path_count);
}

TEST_CASE("an f32 model is a source, and a quantized one is not") {
  const TempDir dir;
  const auto run = [&](const std::string& source, const char* output, const char* precision) {
    return run_edgefm({"convert", source, "-o", dir.path(output), "--precision", precision});
  };
  const std::string source = get_fixture_path("libffm-nosse-k3.bin");
  REQUIRE(run(source, "f32", "f32").status == 0);
  REQUIRE(run(source, "direct", "int8").status == 0);
  REQUIRE(run(dir.path("f32"), "indirect", "int8").status == 0);
  CHECK(read_file(dir.path("direct")) == read_file(dir.path("indirect")));
  CHECK(contains(run(dir.path("direct"), "again", "int4").err, "quantized already"));
  CHECK(contains(run(dir.path("f32"), "f32", "int8").err, "would overwrite the input"));

  const auto refused = run_edgefm({"convert", source, "-o", dir.path("next"), "--precision", "f16",
                                   "--compatible-with", dir.path("direct")});
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "f16"));
  CHECK(dir.file_count() == 3);
}

}  // namespace
}  // namespace edgefm::testing
