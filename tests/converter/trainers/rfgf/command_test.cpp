#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "support/run_command.h"
#include "synthetic_ratings.h"

namespace edgefm::testing {
namespace {

using testing::CommandResult;
using testing::contains;

CommandResult edgefm(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), EDGEFM_COMMAND);
  return testing::run_command(std::move(arguments));
}

std::string run_and_get_output(std::vector<std::string> arguments) {
  const CommandResult result = edgefm(std::move(arguments));
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return result.out;
}

TEST_CASE("from ratings to a new user on the command line") {
  const SyntheticRatings data;
  const rfgf::RfgfData<std::string> files = data.files();
  const std::string ratings =
      data.dir.write("u.data", SyntheticRatings::ratings("{}\t{}\t{}\t1\n"));
  const std::string model = data.dir.path("model.efm");
  const CommandResult trained =
      edgefm({"train", "rfgf", ratings, "--users", files.users.value(), "--items",
              files.items.value(), "--test", files.ratings, "-k", "8", "-o", model});
  REQUIRE_MESSAGE(trained.status == 0, trained.err);

  for (const std::string& rows :
       {ratings, data.dir.write("ratings.dat", SyntheticRatings::ratings("{}::{}::{}::1\n")),
        data.dir.write("ml.csv",
                       "movieId,userId,rating\n" + SyntheticRatings::ratings("{1},{0},{2}\n"))}) {
    const double rmse =
        nlohmann::json::parse(run_and_get_output({"eval", model, rows, "--json"}))["rmse"];
    CHECK(rmse < 0.4);
    CHECK(contains(trained.err, std::format("test RMSE {:.4f}", rmse)));
  }
  const std::string pair = data.dir.write("pair.csv", "user,item\n4,6\n");
  const std::string terms = run_and_get_output({"explain", model, pair});
  CHECK(contains(terms, "user occupation = pilot"));
  CHECK(contains(terms, "item genre = War"));

  const std::string state = data.dir.path("state");
  const std::string user_ratings =
      data.dir.write("mine.csv", "item,rating\n1,1.5\n1,4.5\n2,2\n999,3\n");
  const CommandResult first = edgefm({"new-user", model, "--trait", "age=30", "--ratings",
                                      user_ratings, "--save-state", state, "--include-rated"});
  CHECK(contains(first.err, "lacks 1 of the items, such as \"999\""));
  CHECK(std::stoi(first.out.substr(std::string("item,score\n").size())) % 2 == 1);
  CHECK(run_and_get_output({"new-user", model, "--trait", "age=30", "--state", state}) ==
        first.out);
  CHECK(contains(run_and_get_output({"new-user", model, "--trait", "age=30", "--explain", "3"}),
                 "user age = 25 to <35"));
  CHECK(contains(edgefm({"new-user", model, "--trait", "gender=f"}).err, R"(it has "F", "M")"));

  const std::string small = data.dir.path("small.efm");
  run_and_get_output({"convert", model, "-o", small, "--precision", "int8", "--drop-users",
                      "--keep-items", data.dir.write("keep", "1\n2\n3\n")});
  CHECK(contains(
      run_and_get_output({"new-user", small, "--ratings", user_ratings, "--include-rated"}),
      "\n2,"));
  const CommandResult stale = edgefm({"new-user", small, "--state", state});
  CHECK(stale.status != 0);
  CHECK(contains(stale.err, "another model"));
}

}  // namespace
}  // namespace edgefm::testing
