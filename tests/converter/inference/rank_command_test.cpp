// `edgefm rank` against `edgefm score` of the joined rows.
#include <doctest/doctest.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <sstream>

#include "features/items.h"
#include "serialize/pack.h"
#include "support/random_model.h"
#include "support/random_recommender.h"
#include "support/run_command.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

using Lines = std::vector<std::string>;

std::string save_model(const TempDir& dir, const model::FloatModel& model,
                       const char* name = "model.efm") {
  const serialize::Image image = serialize::pack(model, {});
  return dir.write(name, {reinterpret_cast<const char*>(image.data()), image.size});
}

// Users by name, and films with a list of genres.
model::FloatModel make_film_model() {
  Random random(1);
  model::FloatModel model = make_random_fm({2, 4, 3}, 4, format::IdSpace::PerField, random);
  const auto name = [&](uint32_t field, const char* heading, const Lines& values) {
    model.fields[field].name = heading;
    model::Encoder& encoder = model.fields[field].encoder;
    encoder.kind = format::EncoderKind::Strings;
    for (uint32_t id = 0; id < values.size(); ++id) encoder.strings.emplace_back(values[id], id);
  };
  name(0, "user", {"ann", "bo"});
  name(1, "film", {"Up", "Heat", "Big, Bad", "Jaws"});
  name(2, "genres", {"drama", "comedy", "crime"});
  model.fields[2].kind = format::FieldKind::List;
  model.fields[2].pooling = format::Pooling::Mean;
  return model;
}

// `joined` has a row for each context and item, in that order. `ids` are as CSV spells them.
void check_output(const CommandResult& ranked, const std::string& model, const std::string& joined,
                  const Lines& ids, size_t top) {
  REQUIRE_MESSAGE(ranked.status == 0, ranked.err);
  const std::vector<double> scores =
      parse_all_numbers(run_command({EDGEFM_COMMAND, "score", model, "-"}, joined).out);
  REQUIRE(scores.size() >= ids.size());
  std::istringstream lines(ranked.out);
  std::string line;
  std::getline(lines, line);
  CHECK(line == "context,rank,item,score");
  for (size_t context = 0; context < scores.size() / ids.size(); ++context) {
    const double* own = &scores[context * ids.size()];
    std::vector<size_t> order(ids.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return own[a] > own[b]; });
    for (size_t rank_index = 0; rank_index < top; ++rank_index) {
      REQUIRE(std::getline(lines, line));
      const size_t comma = line.rfind(',');
      CHECK(line.substr(0, comma) ==
            std::format("{},{},{}", context, rank_index + 1, ids[order[rank_index]]));
      CHECK(std::abs(std::stod(line.substr(comma + 1)) - own[order[rank_index]]) <= 1e-5);
    }
  }
  CHECK(!std::getline(lines, line));
}

}  // namespace

TEST_CASE("rankings are equal for an items file and the stored catalogue") {
  const TempDir dir;
  model::FloatModel model = make_film_model();
  const std::string base_model = save_model(dir, model);
  const Lines ids = {"Up", "Heat", "\"Big, Bad\""};
  const Lines rows = {"Up,comedy|drama", "Heat,crime", "\"Big, Bad\","};
  std::string joined = "user,film,genres\n";
  for (const char* user : {"bo", "ann"}) {
    for (const std::string& row : rows) joined += std::format("{},{}\n", user, row);
  }
  const std::string items =
      dir.write("items.csv", std::format("film,genres\n{}\n", join(rows, "\n")));
  const std::string users = dir.write("users.csv", "user\nbo\nann\n");
  check_output(run_command({EDGEFM_COMMAND, "rank", base_model, users, "--items", items}),
               base_model, joined, ids, 3);

  model.catalogue = features::read_items(inference::LoadedModel::from_file(base_model), items);
  const std::string catalogue_model = save_model(dir, model, "stocked.efm");
  check_output(run_command({EDGEFM_COMMAND, "rank", catalogue_model, users, "--top", "2"}),
               base_model, joined, ids, 2);

  // Ids in a column of any name.
  const std::string coded = dir.write("coded.csv", "film,genres,code\nUp,drama,u1\n");
  const std::string converted = dir.write("converted.efm", "");
  const CommandResult conversion = run_command(
      {EDGEFM_COMMAND, "convert", base_model, "-o", converted, "--items", coded, "--id", "code"});
  REQUIRE_MESSAGE(conversion.status == 0, conversion.err);
  CHECK(contains(run_command({EDGEFM_COMMAND, "rank", converted, users}).out, "0,1,u1,"));

  // The items' entries replace the context's entries in the same fields.
  const CommandResult replaced =
      run_command({EDGEFM_COMMAND, "rank", catalogue_model, "-"}, "user,film\nbo,Jaws\nann,Up\n");
  check_output(replaced, base_model, joined, ids, 3);
  CHECK(contains(replaced.err, "\"film\" is taken from the items"));

  for (Lines command :
       {Lines{catalogue_model, users}, Lines{base_model, users, "--items", items}}) {
    command.insert(command.begin(),
                   {EDGEFM_COMMAND, "rank", "--exclude", "Heat", "--exclude", "Cars"});
    const CommandResult rest = run_command(command);
    CHECK((contains(rest.out, "1,2,") && !contains(rest.out, "Heat")));
    CHECK(contains(rest.err, "no item has 1 of these ids, the first being \"Cars\""));
  }
}

TEST_CASE("in libffm rows the label is the item's id") {
  const TempDir dir;
  Random random(2);
  model::FloatModel model = make_random_ffm({3, 4, 2}, 4, format::IdSpace::Global, random);
  model.pair_norm_power = 2;
  const std::string path = save_model(dir, model);
  const Lines rows = {"1:3:1 2:7:0.5", "1:4:1", "1:5:2 0:1:1"};
  const Lines ids = {"900", "17", "16777217"};
  std::string items;
  std::string joined;
  for (size_t i = 0; i < rows.size(); ++i) {
    items += std::format("{} {}\n", ids[i], rows[i]);
    joined += std::format("0 0:2:1 2:8:1 {}\n", rows[i]);
  }
  check_output(
      run_command({EDGEFM_COMMAND, "rank", path, "-", "--items", dir.write("items", items)},
                  "1 0:2:1 2:8:1\n"),
      path, joined, ids, 3);
}

TEST_CASE("naming a field ranks its vocabulary") {
  const TempDir dir;
  const model::FloatModel model = make_random_recommender(3, 4, 4, 3);
  const std::string path = save_model(dir, model);
  const std::string& user = model.fields[0].name;
  const std::string& item = model.fields[1].name;
  const CommandResult ranked =
      run_command({EDGEFM_COMMAND, "rank", path, "-", "--items", item}, user + "\n101\n");
  check_output(ranked, path, user + "," + item + "\n101,100\n101,101\n101,102\n101,103\n",
               {"100", "101", "102", "103"}, 4);
}

TEST_CASE("errors for invalid items and contexts name the file, line and cause") {
  const TempDir dir;
  const std::string model = save_model(dir, make_film_model());
  const auto get_error_message = [&](const std::string& contexts, const std::string& items) {
    Lines command = {EDGEFM_COMMAND, "rank", model, "-"};
    if (!items.empty()) command.insert(command.end(), {"--items", items});
    const CommandResult result = run_command(command, contexts);
    CHECK((result.status != 0 && result.out.empty()));
    return result.err;
  };
  const std::string users = "user\nann\n";
  CHECK(contains(get_error_message(users, ""), "model.efm: the model has no catalogue"));
  CHECK(contains(get_error_message(users, "flim"),
                 "no such file or field; the model has \"user\", \"film\""));
  CHECK(contains(get_error_message(users, dir.write("twice.csv", "id,film\n1,Up\n1,Heat\n")),
                 "twice.csv: line 3: the item id \"1\" is on line 2 too"));
  CHECK(
      contains(get_error_message(users, dir.write("none.csv", "id,film\n")), "there are no items"));
  CHECK(contains(get_error_message("usr,genres\nann,crime\n", "film"),
                 "no column is named \"user\""));
}

TEST_CASE("contexts in several blocks are ranked in order, up to the first invalid one") {
  constexpr size_t kContextCount = 40000;
  const TempDir dir;
  const std::string model = save_model(dir, make_film_model());
  const Lines films = {"Up", "Heat", "\"Big, Bad\"", "Jaws"};
  std::string contexts = "user,genres\n";
  std::string joined = "user,genres,film\n";
  Random random(3);
  for (size_t i = 0; i < kContextCount; ++i) {
    const std::string context =
        std::format("{},{}", random.below(2) == 0 ? "ann" : "bo", i % 3 == 0 ? "drama" : "crime");
    contexts += context + '\n';
    for (const std::string& film : films) joined += std::format("{},{}\n", context, film);
  }
  const auto rank = [&](const std::string& text, const char* threads) {
    return run_command({EDGEFM_COMMAND, "rank", model, dir.write("contexts.csv", text), "--items",
                        "film", "--top", "1", "--threads", threads});
  };
  const CommandResult expected = rank(contexts, "1");
  check_output(expected, model, joined, films, 1);
  CHECK(rank(contexts, "2").out == expected.out);
  for (const char* threads : {"1", "2"}) {
    const CommandResult failed = rank(contexts + "ann,drama,extra\n", threads);
    CHECK(contains(failed.err, std::format("line {}: ", kContextCount + 2)));
    CHECK((!failed.out.empty() && expected.out.starts_with(failed.out)));
  }
}

TEST_CASE("each context from a pipe is ranked before the next one arrives") {
  const TempDir dir;
  // The producer writes each later context only after it has read the previous one's result.
  constexpr const char* kScript = R"(
    coproc timeout 20 "$0" rank "$1" - --items film --top 1 --threads 2
    printf '0:0:1 2:1:1\n' >&"${COPROC[1]}"
    read -r header <&"${COPROC[0]}"
    for user in 1 0 1; do
      read -r result <&"${COPROC[0]}" || exit 1
      echo "${result%%,*}"
      printf '0:%d:1 2:1:1\n' $user >&"${COPROC[1]}"
    done)";
  const CommandResult result =
      run_command({"/bin/bash", "-c", kScript, EDGEFM_COMMAND, save_model(dir, make_film_model())});
  CHECK(result.out == "0\n1\n2\n");
}

TEST_CASE("similar prints the other items by cosine") {
  const TempDir dir;
  model::FloatModel model = make_film_model();
  const auto run_similar = [&](Lines arguments) {
    arguments.insert(arguments.begin(), {EDGEFM_COMMAND, "similar", save_model(dir, model)});
    return run_command(arguments);
  };
  CHECK(contains(run_similar({"Up"}).err, "model.efm: the model has no catalogue"));

  model.tables[*model.fields[1].factors].values = {2, 0, 0, 0, 0, 1, 0, 0, -4, 0, 0, 0, 1, 1, 1, 1};
  model.catalogue.emplace().ids = {"Up", "Heat", "Big, Bad", "Jaws"};
  for (uint32_t film = 0; film < 4; ++film) {
    model.catalogue->rows.add_entry(1, film, 1);
    model.catalogue->rows.end_row();
  }
  CHECK(run_similar({"Up", "--exclude", "Heat"}).out ==
        "query,rank,item,score\nUp,1,Jaws,0.5\nUp,2,\"Big, Bad\",-1\n");
  CHECK(run_similar({"Heat", "Jaws", "--top", "1"}).out ==
        "query,rank,item,score\nHeat,1,Jaws,0.5\nJaws,1,Up,0.5\n");
  const CommandResult unknown = run_similar({"Up", "Alien"});
  CHECK((unknown.status != 0 && unknown.out.empty() && contains(unknown.err, "Alien")));
}

}  // namespace edgefm::testing
