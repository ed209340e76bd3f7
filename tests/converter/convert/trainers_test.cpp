// Parity with the real trainers, and the settings that their files omit.
#include <algorithm>
#include <cmath>

#include "features/row_reader.h"
#include "helpers.h"
#include "inference/loaded_model.h"
#include "report/conversion_output.h"

namespace edgefm::testing {
namespace {

struct TrainerCase {
  std::string model;
  Flags settings;
  bool expects_raw = false;

  std::string rows() const {
    if (contains(model, "libfm")) return get_fixture_path("rows.libsvm");
    return get_fixture_path(contains(model, "ffm") ? "unseen.libffm" : "unseen.libsvm");
  }
  std::string expected() const {
    return get_fixture_path(model.substr(0, model.size() - 3) + "expected");
  }
};

std::vector<TrainerCase> list_trainer_cases() {
  const Flags logistic = {{"task", "classification"}, {"link", "logistic"}};
  const Flags normalized_classifier = {{"task", "classification"}, {"normalize", "true"}};
  return {{"libfm-sgd.txt", logistic},
          {"libfm-pairs-only.txt", logistic},
          {"libfm-linear.txt", logistic},
          {"libfm-als-probit.txt", {{"link", "probit"}}},
          {"libfm-regression.txt", {{"clamp", "1,5"}}},
          {"libffm-sse-k4.bin", {}},
          {"libffm-sse-k3-nonorm.bin", {}},
          {"libffm-nosse-k4.bin", {}},
          {"libffm-nosse-k3.bin", {}},
          {"libffm-1.14.txt", {{"pair-scale", "1"}}},
          {"libffm-1.11.txt", {{"pair-scale", "2"}}},
          {"xlearn-linear-ftrl.bin", {}},
          {"xlearn-linear-ftrl.txt", {{"task", "classification"}}},
          {"xlearn-fm-adagrad.bin", {{"normalize", "true"}}},
          {"xlearn-fm-adagrad.txt", normalized_classifier},
          {"xlearn-fm-ftrl-nonorm.bin", {{"normalize", "false"}}, true},
          {"xlearn-fm-sgd-regression.bin", {{"normalize", "true"}}},
          {"xlearn-ffm-adagrad.bin", {{"normalize", "true"}}},
          {"xlearn-ffm-adagrad.txt", normalized_classifier},
          {"xlearn-ffm-ftrl-regression.bin", {{"normalize", "true"}}},
          {"xlearn-ffm-sgd-nonorm.bin", {{"normalize", "false"}}}};
}

double compute_max_trainer_error(const TrainerCase& test_case, const serialize::Image& image) {
  const inference::LoadedModel model(image, test_case.model);
  features::RowReader reader(model, test_case.rows());
  features::RowChunk chunk;
  REQUIRE(reader.next(chunk));
  const std::vector<float> scores = inference::BatchScorer(model).score(
      chunk.rows, test_case.expects_raw ? inference::Output::kRaw : inference::Output::kPrediction);
  const std::vector<double> expected = testing::parse_all_numbers(read_file(test_case.expected()));
  REQUIRE(scores.size() == expected.size());
  double worst = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    const double error = std::abs(scores[i] - expected[i]) / std::max(std::abs(expected[i]), 1.0);
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

TEST_CASE("each trainer's predictions are reproduced, with settings stated or inferred") {
  for (const TrainerCase& test_case : list_trainer_cases()) {
    CAPTURE(test_case.model);
    convert::ConvertOptions stated = parse_convert_options(test_case.settings);
    stated.rows_path = test_case.rows();
    stated.precision = format::Precision::Int8;
    CHECK(compute_max_trainer_error(
              test_case, convert::convert_file(get_fixture_path(test_case.model), stated).image) <
          0.05);
    stated.precision = format::Precision::F32;
    const serialize::Image image =
        convert::convert_file(get_fixture_path(test_case.model), stated).image;
    CHECK(compute_max_trainer_error(test_case, image) < 2e-5);

    const convert::Conversion inferred = convert::convert_file(
        get_fixture_path(test_case.model),
        parse_convert_options(
            {{"precision", "f32"}, {"rows", test_case.rows()}, {"expect", test_case.expected()}}));
    CHECK(copy_image_bytes(inferred.image) == copy_image_bytes(image));
    CHECK(inferred.parity.value_or(convert::Parity{}).rows == 48);

    for (const auto& setting : test_case.settings) {
      CHECK_THROWS_ERROR(convert::convert_file(get_fixture_path(test_case.model), {}),
                         ("--" + setting.first).c_str());
    }
  }
}

TEST_CASE("a flag that contradicts the file or the predictions is refused") {
  CHECK_THROWS_ERROR(convert::convert_file(get_fixture_path("libffm-sse-k4.bin"),
                                           parse_convert_options({{"normalize", "false"}})),
                     "--normalize false does not fit");
  CHECK_THROWS_ERROR(
      convert::convert_file(get_fixture_path("libfm-sgd.txt"),
                            parse_convert_options({{"task", "regression"}, {"link", "probit"}})),
      "--link probit does not fit");
  CHECK_THROWS_ERROR(
      convert::convert_file(
          get_fixture_path("libfm-sgd.txt"),
          parse_convert_options({{"link", "probit"},
                                 {"rows", get_fixture_path("rows.libsvm")},
                                 {"expect", get_fixture_path("libfm-sgd.expected")}})),
      "rows.libsvm: line ");
}

TEST_CASE("an xLearn text file that lacks ftrl's padding factors is refused") {
  const std::string model = get_fixture_path("xlearn-fm-ftrl-nonorm.txt");
  convert::ConvertOptions options =
      parse_convert_options({{"task", "classification"}, {"normalize", "false"}});
  CHECK_THROWS_ERROR(convert::convert_file(model, options), "Convert xLearn's binary file");
  options.rows_path = get_fixture_path("unseen.libsvm");
  options.expect_path = get_fixture_path("xlearn-fm-ftrl-nonorm.expected");
  CHECK_THROWS_ERROR(convert::convert_file(model, options), "lacks some of its weights");
}

TEST_CASE("expected predictions admit an xLearn text file whose optimizer is undetermined") {
  const TempDir dir;
  const std::string model = dir.write("model", "bias: 0\ni_0: 0\ni_1: 0\nv_0: 2\nv_1: 3\n");
  convert::ConvertOptions options =
      parse_convert_options({{"task", "regression"}, {"normalize", "false"}, {"precision", "f32"}});
  CHECK_THROWS_ERROR(convert::convert_file(model, options), "--expect");
  options.rows_path = dir.write("rows", "0 0:1 1:1\n");
  options.expect_path = dir.write("expected", "6\n");
  CHECK(convert::convert_file(model, options).parity.has_value());
}

TEST_CASE("rows reveal a truncated libFM file that has no linear section") {
  const TempDir dir;
  const std::string whole = "#pairwise interactions Vj,f\n1 2\n3 4\n5 6\n";
  const convert::ConvertOptions options = parse_convert_options(
      {{"link", "logistic"}, {"precision", "f32"}, {"rows", dir.write("rows", "0 0:1 2:1\n")}});
  CHECK_NOTHROW(convert::convert_file(dir.write("whole", whole), options));
  CHECK_THROWS_ERROR(
      convert::convert_file(dir.write("cut", whole.substr(0, whole.size() - 4)), options),
      "ends after 2 features");
}

TEST_CASE("conversion fails if predictions leave a setting ambiguous, or their count is wrong") {
  const TempDir dir;
  const std::string libfm =
      dir.write("libfm", "#unary interactions Wj\n1\n3\n#pairwise interactions Vj,f\n1\n1\n");
  const std::string xlearn = dir.write("xlearn", "bias: 0\ni_0: 1\ni_1: 3\n");
  const auto run = [&](const std::string& model, const std::string& expected) {
    return convert::convert_file(
        model, parse_convert_options({{"rows", dir.write("rows", "0 0:1\n0 1:1\n0 0:1 1:1\n")},
                                      {"expect", dir.write("expected", expected)}}));
  };
  CHECK(run(libfm, "2\n3\n4\n").parity.value_or(convert::Parity{}).inferred ==
        "--task regression --clamp 2,4");
  CHECK_THROWS_ERROR(run(libfm, "1\n3\n4\n"), "--clamp");  // no row goes below the clamp
  CHECK_THROWS_ERROR(run(xlearn, "1\n3\n4\n"), "--task");  // a classifier prints raw scores too
  const Flags rated = {{"rows", dir.write("rated", "2 0:1\n4 1:1\n")},
                       {"expect", dir.write("scores", "1\n3\n")}};
  CHECK(contains(
      report::format_conversion_text(convert::convert_file(xlearn, parse_convert_options(rated))),
      "--task regression"));
  CHECK_THROWS_ERROR(run(libfm, "2\n3\n"), "after 2 predictions");
  CHECK_THROWS_ERROR(run(libfm, "2\n3\n4\n4\n"), "line 4: more predictions");
}

}  // namespace
}  // namespace edgefm::testing
