#include <doctest/doctest.h>

#include "convert/trim.h"
#include "features/id_columns.h"
#include "features/ratings.h"
#include "synthetic_ratings.h"

namespace edgefm::testing {
namespace {

std::string train_and_serialize(const rfgf::RfgfData<std::string>& files) {
  return serialize_model(rfgf::train_rfgf_on_files(files, make_small_options(1)));
}

TEST_CASE("every form of the ratings gives the same model") {
  const SyntheticRatings data;
  rfgf::RfgfData<std::string> files = data.files();
  const std::string expected_bytes = train_and_serialize(files);
  for (const std::string& text : {
           SyntheticRatings::ratings("{}\t{}\t{}\t881250949\n"),
           SyntheticRatings::ratings("{}::{}::{}::978300760\n"),
           "userId,movieId,rating,timestamp\n" + SyntheticRatings::ratings("{},{},{:.1f},1\n"),
           "\xEF\xBB\xBFStars;Product ID;Customer\r\n" +
               SyntheticRatings::ratings("{2};{1}.0;{0}\r\n"),
           "My export\n\nwho,what,liking\n" + SyntheticRatings::ratings("\"{}\", {},{}\n\n"),
           "0,1,1\n" + SyntheticRatings::ratings(),  // rated again later
       }) {
    CAPTURE(text.substr(0, 40));
    files.ratings = data.dir.write("other", text);
    CHECK(train_and_serialize(files) == expected_bytes);
  }
}

TEST_CASE("MovieLens's side files give the same model as CSV") {
  const SyntheticRatings data;
  rfgf::RfgfData<std::string> files = data.files();
  const std::string expected_bytes = train_and_serialize(files);
  files.users = data.dir.write("u.user", SyntheticRatings::users("{}|{}|{}|{}|85711\n"));
  files.items = data.dir.write(
      "u.item", SyntheticRatings::items("{0}|\"Caf\xE9, {0}|01-Jan-{2}||http://x/?(1)|{3}\n"));
  CHECK(train_and_serialize(files) == expected_bytes);
  files.users = data.dir.write("users.dat", SyntheticRatings::users("{0}::{2}::{1}::{3}::48067\n"));
  files.items = data.dir.write("movies.dat", SyntheticRatings::items("{0}::It: 2 ({2})::{1}\n"));
  CHECK(train_and_serialize(files) == expected_bytes);
  files.items =
      data.dir.write("movies.csv", "movieId,title,genre\n" +
                                       SyntheticRatings::items("{0},\"No. {0}, The ({2})\",{1}\n"));
  CHECK(train_and_serialize(files) == expected_bytes);
  for (const char* name : {"u.item", "movies.csv"}) {
    CHECK(convert::read_item_list(data.dir.path(name)).columns.at(0).get_value(59).get_text() ==
          "59");
  }
}

TEST_CASE("columns of numbers give the same model as a file") {
  const SyntheticRatings data;
  const std::string path = data.files().ratings;
  io::Table table = features::read_ratings(path);
  for (io::TableColumn& column : table.columns) {
    std::vector<double> numbers;
    for (size_t row = 0; row < column.size(); ++row) {
      numbers.push_back(std::stod(io::format_value(column.get_value(row))));
    }
    column = io::make_number_column(column.name, numbers);
  }
  CHECK(serialize_model(rfgf::train_rfgf_on_tables({table, {}, {}, {}}, make_small_options(1))) ==
        train_and_serialize({path, {}, {}, {}}));
}

TEST_CASE("ids may be text, and side files add ids and attributes") {
  const SyntheticRatings data;
  const model::FloatModel model =
      rfgf::train_rfgf_on_files({data.dir.write("r", "zo\xC3\xAB,a,-1\nzo\xC3\xAB,b,0\nal,a,2\n"),
                                 {},
                                 data.dir.write("i", "price,id,tags\n0.5,a,x|y\n9.5,new,\n,b,y\n"),
                                 {}},
                                make_small_options(1));
  using Value = std::pair<std::string, uint32_t>;
  CHECK(model.fields[0].encoder.strings.at(1) == Value{"zo\xC3\xAB", 1});
  CHECK(model.fields[1].encoder.strings.at(2) == Value{"new", 2});
  CHECK(model.clamp.value().low == -1);
  const model::SideFeatures& items = model.recommender.value().sides[1].features;
  CHECK(items.traits.at(1).value == "9 or more");  // the bound 9.5 is rounded
  CHECK(items.held == std::vector<std::vector<uint32_t>>{{0, 2, 3}, {3}, {1}, {}});
}

TEST_CASE("options override the roles of side features") {
  const SyntheticRatings data;
  rfgf::RfgfOptions options = make_small_options(1);
  options.roles = {{"Age", features::Role::kCategory}, {"gender", features::Role::kIgnore}};
  const model::FloatModel model = rfgf::train_rfgf_on_files(data.files(), options);
  const model::SideFeatures& users = model.recommender.value().sides[0].features;
  CHECK(users.attributes.size() == 2);
  CHECK(users.traits.at(1).value == "16");
  options.roles["height"] = features::Role::kNumber;
  CHECK_THROWS_WITH(rfgf::train_rfgf_on_files(data.files(), options),
                    doctest::Contains("no side feature is named \"height\""));
}

TEST_CASE("errors for invalid input name the file, line and cause") {
  const SyntheticRatings data;
  const auto check_failure = [&](const char* ratings, const char* users, const char* message) {
    rfgf::RfgfData<std::string> files{data.dir.write("r.csv", ratings), {}, {}, {}};
    if (users != nullptr) files.users = data.dir.write("u.csv", users);
    CHECK_THROWS_WITH(train_and_serialize(files), doctest::Contains(message));
  };
  check_failure("", nullptr, "r.csv: there are no ratings");
  check_failure("user,item,rating\n", nullptr, "r.csv: there are no ratings");
  check_failure("1,1,5\n1,2,good\n2,1,3\n", nullptr,
                R"(line 2: column "rating": "good" is not a finite number)");
  check_failure("1,1,5\n1,2,\n2,1,3\n", nullptr,
                "line 2: column \"rating\": the rating is missing");
  check_failure("1,1,5\n1,,4\n2,1,3\n", nullptr, "line 2: column \"item\": the id is missing");
  check_failure("1,1,1\n1,2,1\n2,1,1\n", nullptr, "every rating is 1");
  check_failure("0,7,1,5\n1,7,2,4\n2,8,1,3\n", nullptr, "no user has more than one rating");
  check_failure("a,b,c,d\n1,1,5,2\n", nullptr, "no column is named \"user\"");
  check_failure("user,item,timestamp\n1,1,5\n", nullptr, "no column is named \"rating\"");
  check_failure("user,item,stars,score\n1,1,5,2\n", nullptr, "could be the rating");
  const char* good = "1,1,5\n1,2,4\n2,1,3\n";
  check_failure(good, "user,job\n1,a\n1,b\n",
                "u.csv: line 3: column \"user\": the id \"1\" has an");
  check_failure(good, "user,job\n8,a\n9,b\n", "is among the users of");
  check_failure(good, "1,a\n2,b\n", "needs a header");
  check_failure(good, "user,job\n1,a\n2,a\n", "no column is a feature");
  check_failure(good, "1::Heat (1995)::Action\n", "describes items, not users");
}

}  // namespace
}  // namespace edgefm::testing
