#include <doctest/doctest.h>

#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "support/run_command.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

using Arguments = std::vector<std::string>;

// Every label needs an interaction: no sum of single effects predicts it.
std::string generate_shop_rows(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::string text = "shop,colour,weight,tags,takings\n";
  for (int row = 0; row < count; ++row) {
    const unsigned shop = random() % 6;
    const bool red = random() % 2 == 0;
    const double weight = 500.5 + random() % 100;
    const bool sale = random() % 2 == 0;
    const double takings = 2e5 + (red == (shop % 2 == 0) ? 1e4 : -1e4) +
                           (red ? 100 : -100) * (weight - 550) + (sale ? 4e3 : 0);
    text += std::format("{},{},{},{},{}\n", 700 + shop, red ? "red" : "grün", weight,
                        sale ? "new|sale" : "new", takings);
  }
  return text;
}

// Feature 40 is in the thousands, and irrelevant.
std::string generate_parity_rows(int count, unsigned seed, bool with_fields) {
  std::mt19937 random(seed);
  std::string text;
  for (int row = 0; row < count; ++row) {
    const unsigned a = random() % 4;
    const unsigned b = random() % 4;
    const char* label = (a + b) % 2 == 0 ? "+1" : "-1";
    const unsigned large = 1000 + random() % 9000;
    text += with_fields ? std::format("{} 2:40:{} 0:{}:1 1:{}:1\n", label, large, a, 10 + b)
                        : std::format("{} {}:1 {}:1 40:{}\n", label, a, 10 + b, large);
  }
  return text;
}

struct Workspace {
  TempDir dir;
  std::string model = dir.path("model.efm");

  // Fixed hyperparameters skip the search, which one test covers.
  CommandResult train(const std::string& kind, const std::string& rows,
                      Arguments extra_arguments = {}, bool search = false) const {
    extra_arguments.insert(extra_arguments.begin(),
                           {EDGEFM_COMMAND, "train", kind, dir.write("data", rows), "-o", model});
    if (!search)
      extra_arguments.insert(extra_arguments.end(), {"--l2", "0.1", "--learning-rate", "0.5"});
    if (kind == "deepfm")
      extra_arguments.insert(extra_arguments.end(), {"--hidden", "8,4", "-k", "4"});
    return run_command(extra_arguments);
  }
  std::string run_subcommand(const std::string& command, const std::string& rows,
                             Arguments extra_arguments = {}) const {
    extra_arguments.insert(extra_arguments.begin(), {EDGEFM_COMMAND, command, model, "-"});
    const CommandResult result = run_command(extra_arguments, rows);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    return result.out;
  }
  double evaluate_metric(const std::string& rows, const char* key) const {
    return nlohmann::json::parse(run_subcommand("eval", rows, {"--json"})).at(key);
  }
};

TEST_CASE("each model learns interactions from CSV, and explains its scores") {
  for (const std::string kind : {"fm", "ffm", "deepfm"}) {
    INFO(kind);
    const Workspace workspace;
    const CommandResult trained =
        workspace.train(kind, generate_shop_rows(300, 1), {"--label", "Takings", "--epochs", "15"});
    REQUIRE_MESSAGE(trained.status == 0, trained.err);
    CHECK(trained.out.empty());
    CHECK(contains(trained.err, "shop     category: 6 values"));
    CHECK(contains(trained.err, "epoch   2  training RMSE"));
    CHECK(workspace.evaluate_metric(generate_shop_rows(100, 2), "rmse") <
          1000);  // the labels' deviation is 10,600

    const std::string rows = "shop,colour,weight,tags\n703,grün,512.5,new|sale\n9,red,,odd\n";
    const std::vector<double> scores =
        parse_all_numbers(workspace.run_subcommand("score", rows, {"--raw"}));
    std::istringstream lines(workspace.run_subcommand("explain", rows, {"--json", "--pairs", "1"}));
    for (const double score : scores) {
      nlohmann::json terms;
      lines >> terms;
      double sum = terms["bias"].get<double>() + terms["other_pairs"].get<double>() +
                   terms["mlp"].get<double>();
      for (const char* key : {"linear", "pairs"}) {
        for (const auto& term : terms[key]) sum += term["contribution"].get<double>();
      }
      CHECK(sum == doctest::Approx(score).epsilon(1e-5));
      CHECK(terms["pairs"].size() == 1);
    }
    const std::string text = workspace.run_subcommand("explain", rows);
    for (const char* part : {"shop = 703  x  colour = grün\n", "weight = 512.5\n",
                             "tags = new|sale\n", "shop = (unknown)\n"}) {
      CHECK_MESSAGE(contains(text, part), text);
    }
    CHECK(contains(workspace.run_subcommand("explain", generate_shop_rows(20, 2)), "MLP") ==
          (kind == "deepfm"));
  }
}

TEST_CASE("an int8 DeepFM's explanation has the runtime's score") {
  const Workspace workspace;
  const std::string rows = generate_parity_rows(100, 1, false);
  REQUIRE(workspace.train("deepfm", rows, {"--epochs", "10"}).status == 0);
  const std::string source = workspace.dir.write("f32.efm", read_file(workspace.model));
  REQUIRE(
      run_command({EDGEFM_COMMAND, "convert", source, "-o", workspace.model, "--precision", "int8"})
          .status == 0);
  std::istringstream lines(workspace.run_subcommand("explain", rows, {"--json"}));
  for (const double score : parse_all_numbers(workspace.run_subcommand("score", rows, {"--raw"}))) {
    nlohmann::json terms;
    lines >> terms;
    CHECK(terms["raw"].get<double>() == doctest::Approx(score).epsilon(1e-6));
  }
}

TEST_CASE("each model learns from libsvm and libffm rows") {
  for (const std::string kind : {"fm", "ffm", "deepfm"}) {
    for (const bool with_fields : {false, true}) {
      INFO(kind, with_fields);
      const Workspace workspace;
      const CommandResult trained = workspace.train(kind, generate_parity_rows(200, 1, with_fields),
                                                    {"--epochs", "10", "--no-refit"});
      REQUIRE_MESSAGE(trained.status == 0, trained.err);
      CHECK(workspace.evaluate_metric(generate_parity_rows(100, 2, with_fields), "logloss") < 0.1);
    }
  }
}

TEST_CASE("an unseen value scores as the mean of the seen ones") {
  const Workspace workspace;
  REQUIRE(workspace.train("fm", generate_shop_rows(200, 1), {"--label", "takings", "--epochs", "5"})
              .status == 0);
  const std::vector<double> scores = parse_all_numbers(workspace.run_subcommand(
      "score", "shop,colour,weight,tags\n700,red,510,\n700,grün,510,\n700,blue,510,\n700,,510,\n"));
  CHECK(scores[2] == doctest::Approx((scores[0] + scores[1]) / 2).epsilon(1e-5));
  CHECK(scores[3] == scores[2]);
}

TEST_CASE("defaults stop early on noise, and weaken L2 on exact labels") {
  const Workspace workspace;
  const auto noise = [](unsigned seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int row = 0; row < 300; ++row) {
      const unsigned label = random() % 2;
      const unsigned first = random() % 30;
      text += std::format("{} {}:1 {}:1\n", label, first, 30 + random() % 30);
    }
    return text;
  };
  const CommandResult trained = workspace.train("fm", noise(1), {}, true);
  REQUIRE_MESSAGE(trained.status == 0, trained.err);
  CHECK_FALSE(contains(trained.err, "epoch 100"));
  CHECK(workspace.evaluate_metric(noise(2), "logloss") < std::log(2) + 0.02);

  REQUIRE(workspace.train("fm", generate_shop_rows(100, 1), {"--label", "takings"}, true).status ==
          0);
  CHECK(workspace.evaluate_metric(generate_shop_rows(100, 2), "rmse") < 500);
}

TEST_CASE("the same seed gives the same bytes for any CSV dialect") {
  const Workspace workspace;
  const auto bytes = [&](const std::string& rows, const char* seed) {
    REQUIRE(workspace.train("deepfm", rows, {"--label", "takings", "--epochs", "2", "--seed", seed})
                .status == 0);
    return read_file(workspace.model);
  };
  const std::string rows = generate_shop_rows(100, 1);
  std::string european = "\xEF\xBB\xBFTakings by shop\r\n\r\n";
  for (const char letter : rows) {
    if (letter == '\n') european += '\r';
    european += letter == ',' ? ';' : (letter == '.' ? ',' : letter);
  }
  const std::string first = bytes(rows, "7");
  CHECK((first == bytes(european, "7")));
  CHECK((first != bytes(rows, "8")));
}

TEST_CASE("options override column roles") {
  const Workspace workspace;
  const CommandResult trained = workspace.train(
      "fm", generate_shop_rows(50, 1),
      {"--label", "takings", "--number", "SHOP", "--buckets", "weight", "--ignore", "tags,colour"});
  CHECK(contains(trained.err, "shop     number"));
  CHECK(contains(workspace.run_subcommand("explain", "shop,weight\n700,1\n"), "weight = [-inf, "));
}

TEST_CASE("a failure names its cause and leaves the output file unchanged") {
  const Workspace workspace;
  workspace.dir.write("model.efm", "old");
  const auto check_failure = [&](const char* kind, const std::string& rows,
                                 const Arguments& arguments, const char* cause) {
    const CommandResult result = workspace.train(kind, rows, arguments, true);
    CHECK(result.status == 1);
    CHECK_MESSAGE(contains(result.err, cause), result.err);
    CHECK(read_file(workspace.model) == "old");
  };
  const std::string shops = generate_shop_rows(50, 1);
  check_failure("fm", shops, {"--label", "takings", "--learning-rate", "1e8", "--l2", "0"},
                "diverged");
  check_failure("deepfm", shops,
                {"--label", "takings", "--learning-rate", "1e8", "--validation", "0"}, "diverged");
  check_failure("fm", shops, {}, "--label");
  check_failure("fm", shops, {"--label", "colour"}, "is not a label");
  check_failure("fm", shops, {"--label", "takings", "--ignore", "size"}, "size");
  check_failure("fm", shops, {"--label", "takings", "--number", "colour"},
                "is not a finite number");
  check_failure("fm", shops, {"--label", "takings", "--validation", "0.9"}, "validation");
  check_failure("fm", "a,label\n", {}, "no rows");
  check_failure("ffm", "1 0:1 1:1\n0 2:1\n", {}, "needs fields");
  std::string wide_rows;
  for (int id = 0; id < 600; ++id) wide_rows += std::format("{} 900:{}:1\n", id % 2, id);
  check_failure("ffm", wide_rows, {"-k", "1024"}, "2 GB");
}

}  // namespace
}  // namespace edgefm::testing
