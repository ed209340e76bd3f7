#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/output_file.h"
#include "support/encoded_model.h"
#include "support/run_command.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

using testing::contains;
using testing::run_command;

std::string write_model(const testing::TempDir& dir, const model::FloatModel& model) {
  const serialize::Image image = serialize::pack(model, {});
  return dir.write("model.efm", make_bytes_view(image.data(), image.size));
}

// Its raw score is the value of feature 0.
model::FloatModel make_identity_model() {
  model::Matrix linear(1, 1);
  linear.values = {1};
  return model::make_global_model(linear, {});
}

TEST_CASE("score prints round-trip floats, independent of the thread count") {
  const testing::TempDir dir;
  const std::string model = write_model(dir, make_identity_model());
  std::mt19937 random(5);
  std::vector<float> values(30000);
  std::string text;
  for (float& value : values) {
    value = std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random),
                       static_cast<int>(random() % 120) - 60);
    text += std::format("1 0:{:.9g} 5:1\n", value);
  }
  const auto one = run_command({EDGEFM_COMMAND, "score", model, "-", "--threads=1"}, text);
  const std::vector<double> printed = testing::parse_all_numbers(one.out);
  CHECK((std::vector<float>(printed.begin(), printed.end()) == values));
  CHECK(contains(one.err, "standard input: 30000 unknown ids"));

  const std::string rows = dir.write("rows", text);
  CHECK((run_command({EDGEFM_COMMAND, "score", model, rows, "--threads=4"}).out == one.out));
  const auto bad = run_command({EDGEFM_COMMAND, "score", model,
                                dir.write("bad", text + "1 x\n" + text + "y\n"), "--threads=4"});
  CHECK(bad.status == 1);
  CHECK(contains(bad.err, "bad: line 30001: "));

  SUBCASE("a full disk or a closed pipe is a failure") {
    const auto shell = [&](const char* script) {
      return run_command({"/bin/sh", "-c", script, EDGEFM_COMMAND, model, rows});
    };
    const auto full = shell(R"("$0" score "$1" "$2" > /dev/full)");
    CHECK(full.status == 1);
    CHECK(contains(full.err, "No space left"));
    const auto closed =
        shell(R"(trap '' PIPE; { "$0" score "$1" "$2"; echo "status $?" >&2; } | :)");
    CHECK(contains(closed.err, "Broken pipe"));
    CHECK(contains(closed.err, "status 1"));
  }
}

TEST_CASE("eval reports the metrics of the model's task") {
  const testing::TempDir dir;
  const auto eval = [&](const model::FloatModel& model, const char* rows) {
    return run_command({EDGEFM_COMMAND, "eval", write_model(dir, model), "-", "--json"}, rows);
  };
  model::FloatModel viewers = testing::make_viewer_model();
  viewers.label_name = "stars";
  auto metrics = nlohmann::json::parse(
      eval(viewers, "user,city,genres,age,stars\n10,Paris,,20,12\n20,Paris,,20,5\n").out);
  CHECK(metrics == nlohmann::json{{"rows", 2}, {"rmse", 5}, {"mae", 4}});
  CHECK(contains(eval(viewers, "user,city,genres,age\n10,Paris,,20\n").err, "named \"stars\""));
  CHECK(contains(eval(viewers, "").err, "no rows"));

  model::FloatModel clicks = make_identity_model();
  clicks.task = format::Task::Classification;
  clicks.link = format::Link::Logistic;
  metrics = nlohmann::json::parse(eval(clicks, "+1 0:0\n-1 0:0\n").out);
  CHECK(metrics["auc"] == 0.5);
  CHECK(metrics["logloss"].get<double>() == doctest::Approx(std::log(2)));
  CHECK(nlohmann::json::parse(eval(clicks, "1 0:0\n").out)["auc"].is_null());
}

TEST_CASE("bench times generated rows or rows from a file") {
  const testing::TempDir dir;
  const std::string model = write_model(dir, testing::make_viewer_model());
  const auto report = nlohmann::json::parse(
      run_command({EDGEFM_COMMAND, "bench", model, "--seconds=0", "--all-paths", "--json"}).out);
  CHECK(report["entries_per_row"] == 5);
  CHECK(report["paths"][0]["path"] == "portable");
  const auto from_stdin =
      run_command({EDGEFM_COMMAND, "bench", model, "-", "--seconds=0"}, "1 0:0:1\n");
  CHECK(contains(from_stdin.out, "1 rows of 1.0 entries"));
}

}  // namespace
}  // namespace edgefm::testing
