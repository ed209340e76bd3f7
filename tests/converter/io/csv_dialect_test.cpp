// Runs every file reader on every supported file dialect.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>

#include "base/output_file.h"
#include "convert/trim.h"
#include "evaluate/rank_file.h"
#include "evaluate/score_file.h"
#include "features/new_user_files.h"
#include "importers/import.h"
#include "io/list_cell.h"
#include "io/prediction_reader.h"
#include "serialize/pack.h"
#include "support/format_template.h"
#include "support/temp_dir.h"
#include "trainers/fm/train.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::testing {
namespace {

using Text = std::string;

Text replace_all(Text text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != Text::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// The separators between the cells or tokens of a canonical file.
const char* detect_separator(const Text& clean) {
  return clean.find(' ') == Text::npos ? "," : " ";
}

// Of a clean table, whose header is row 0.
Text transform_cells(std::string_view text, const std::function<Text(Text, int, int)>& change) {
  Text changed;
  for (int row = 0; !text.empty(); ++row) {
    std::string_view line = pop_line(text);
    for (int column = 0; !line.empty(); ++column) {
      const std::string_view cell = line.substr(0, line.find(','));
      line.remove_prefix(std::min(line.size(), cell.size() + 1));
      changed += change(Text(cell), row, column) + (line.empty() ? '\n' : ',');
    }
  }
  return changed;
}

struct FileVariant {
  const char* name;
  Text (*write)(const Text& clean);
};

// clang-format off
const FileVariant kLineVariants[] = {
    {"CRLF", [](const Text& t) { return replace_all(t, "\n", "\r\n"); }},
    {"CR", [](const Text& t) { return replace_all(t, "\n", "\r"); }},
    {"byte-order mark", [](const Text& t) { return "\xEF\xBB\xBF" + t; }},
    {"comments", [](const Text& t) { return "# saved today\n" + t + "# the end, at last\n"; }},
    {"blank rows", [](const Text& t) { return "\n" + replace_all(t, "\n", "\n \n"); }},
    {"no last newline", [](const Text& t) { return t.substr(0, t.size() - 1); }},
    {"tabs", [](const Text& t) { return replace_all(t, detect_separator(t), "\t"); }},
    {"runs of spaces", [](const Text& t) { return replace_all(t, detect_separator(t), "   "); }},
};

const FileVariant kTableVariants[] = {
    {"semicolons, decimal commas", [](const Text& t) {
       return replace_all(replace_all(t, ",", ";"), ".", ","); }},
    {"a title", [](const Text& t) { return "Monthly report\n\n" + t; }},
    {"Excel's sep= line", [](const Text& t) { return "sep=,\n" + t; }},
    {"a separator after each row", [](const Text& t) { return replace_all(t, "\n", ",\n"); }},
    {"quoted cells", [](const Text& t) {
       return transform_cells(t, [](const Text& c, int, int) { return '"' + c + '"'; }); }},
    {"padding", [](const Text& t) {
       return transform_cells(t, [](const Text& c, int, int) { return ' ' + c + ' '; }); }},
    {"a header in capitals", [](const Text& t) {
       return transform_cells(t, [](Text c, int row, int) {
         if (row == 0) c[0] = static_cast<char>(c[0] - 'a' + 'A');
         return c; }); }},
    {"an unnamed index", [](const Text& t) {
       return transform_cells(t, [](const Text& c, int row, int column) {
         return column != 0 ? c : (row == 0 ? "" : std::to_string(row - 1)) + ',' + c; }); }},
    {"25.0 for 25", [](const Text& t) {
       return transform_cells(t, [](const Text& c, int, int) {
         return c.find_first_not_of("0123456789") == Text::npos ? c + ".0" : c; }); }},
    {"lists as pandas saves them", [](const Text& t) {
       return replace_all(replace_all(t, "War|Drama", "\"['War', 'Drama']\""), "Comedy", "['Comedy']"); }},
    {"+1 for 1", [](const Text& t) {
       return transform_cells(t, [](const Text& c, int, int column) {
         return column != 0 && io::parse_number(c) ? '+' + c : c; }); }},
};

const FileVariant kTotalsVariants[] = {{"a row of totals", [](const Text& t) { return t + "Total\n"; }}};

// Each corrupts the last cell of line 3.
const FileVariant kFaults[] = {
    {"a word", [](const Text&) { return Text("#DIV/0!"); }},
    {"an unpaired quotation mark", [](const Text& cell) { return '"' + cell; }},
    {"a cell too many", [](const Text& cell) { return cell + ",7"; }},
    {"a unit", [](const Text& cell) { return cell + "€"; }},
};
// clang-format on

// `row` is a format for: a user, an item, a city, a list, a price, a class and a rating.
Text table(const char* header, const char* row, int rows) {
  Text text = header;
  for (int i = 0; i < rows; ++i) {
    text += format_template(row, 1 + i % 12, 100 + (i + i / 12) % 12,
                            i % 3 == 0 ? "Zürich" : "東京", i % 4 == 0 ? "War|Drama" : "Comedy",
                            1.25 + 3 * i, i % 5 % 2, 1 + i % 9 * 0.5);
  }
  return text;
}

Text pack_to_bytes(const model::FloatModel& model) {
  const serialize::Image image = serialize::pack(model, {});
  return Text(make_bytes_view(image.data(), image.size));
}

model::FloatModel train_clicks(const Text& path) {
  fm::TrainOptions options;
  options.factors = 2;
  options.validation = 0;
  options.epochs = 1;
  return fm::train_on_file(path, options);
}

model::FloatModel train_ratings(const rfgf::RfgfData<Text>& files) {
  rfgf::RfgfOptions options;
  options.factors = 2;
  options.epochs = 1;
  return rfgf::train_rfgf_on_files(files, options);
}

// Names in a model follow the header's case, so only the weights are compared.
Text serialize_weights(const model::FloatModel& model) {
  Text text;
  for (const model::Matrix& weights : model.tables)
    text += std::format("{};", join(weights.values, " "));
  return text;
}

Text score_to_text(const Text& model_path, const Text& path) {
  const inference::LoadedModel model = inference::LoadedModel::from_file(model_path);
  features::RowReader rows(model, path, {features::Labels::kRequired});
  return evaluate::evaluate_rows(rows, 1).json();
}

Text rank_to_text(const Text& model, const Text& contexts, const Text& items) {
  evaluate::RankRequest request;
  request.model = model;
  request.contexts = contexts;
  request.items = items;
  Text text;
  const Text notes = evaluate::rank_rows(request, [&](std::string_view part) { text += part; });
  return text + notes;
}

struct Reader {
  const char* name;
  Text clean;
  std::function<Text(const Text& path)> read;
};

struct Files {
  testing::TempDir dir;
  Text clicks = table("user,item,city,tags,label,price\n", "{0},{1},{2},{3},{5},{4}\n", 48);
  Text ratings = table("userId,movieId,rating\n", "{0},{1},{6}\n", 48);
  Text users = table("userId,city,income\n", "{0},{2},{4}\n", 12);
  Text items = table("item,tags,price\n", "{1},{3},{4}\n", 12);
  Text contexts = table("user,city\n", "{0},{2}\n", 4);
  Text svm = table("", "{5} {0}:1 20:{4}\n", 24);

  Text ratings_path = dir.write("ratings", ratings);
  Text items_path = dir.write("items", items);
  Text contexts_path = dir.write("contexts", contexts);
  model::FloatModel recommender = train_ratings({ratings_path, {}, {}, {}});
  Text rfgf = dir.write("rfgf.efm", pack_to_bytes(recommender));
  Text fm = dir.write("fm.efm", pack_to_bytes(train_clicks(dir.write("clicks", clicks))));
  Text global = dir.write("global.efm", pack_to_bytes(train_clicks(dir.write("svm", svm))));
  Text dense =
      dir.write("dense.efm",
                pack_to_bytes(train_clicks(dir.write("two", table("", "{5} 0:{0} 1:{4}\n", 9)))));

  std::vector<Reader> table_readers() const {
    return {{"rows", clicks, [&](const Text& p) { return score_to_text(fm, p); }},
            {"dense rows", table("label,a,b\n", "{5},{0},{4}\n", 12),
             [&](const Text& p) { return score_to_text(dense, p); }},
            {"a training table", clicks,
             [](const Text& p) { return serialize_weights(train_clicks(p)); }},
            {"ratings", ratings,
             [](const Text& p) { return pack_to_bytes(train_ratings({p, {}, {}, {}})); }},
            {"ratings to score", ratings, [&](const Text& p) { return score_to_text(rfgf, p); }},
            {"side features", users,
             [&](const Text& p) {
               return serialize_weights(train_ratings({ratings_path, p, {}, {}}));
             }},
            {"items", items, [&](const Text& p) { return rank_to_text(fm, contexts_path, p); }},
            {"contexts", table("age,city,user\n", "{0},{2},{0}\n", 4),
             [&](const Text& p) { return rank_to_text(fm, p, items_path); }},
            {"RFGF's items", table("year,movieId\n", "{0},{1}\n", 12),
             [&](const Text& p) { return rank_to_text(rfgf, contexts_path, p); }},
            {"RFGF's users", table("userId\n", "{0}\n", 4),
             [&](const Text& p) { return rank_to_text(rfgf, p, ""); }},
            {"items to keep", table("item\n", "{1}\n", 5),
             [&](const Text& p) {
               model::FloatModel model = recommender;
               convert::keep_items(model, convert::read_item_list(p));
               return pack_to_bytes(model);
             }},
            {"a new user's ratings", table("item,rating\n", "{1},{6}\n", 5),
             [&](const Text& p) {
               inference::NewUser user(inference::LoadedModel::from_file(rfgf));
               const size_t unknown = features::add_ratings_from_file(user, p).size();
               std::string notes;
               return features::format_ranking(user, {}, notes) + std::to_string(unknown);
             }},
            {"predictions", table("prediction\n", "{4}\n", 5), [](const Text& p) {
               Text text;
               io::PredictionReader reader(p);
               while (const std::optional<double> next = reader.next())
                 text += std::format("{} ", *next);
               return text;
             }}};
  }

  std::vector<Reader> line_readers() const {
    std::vector<Reader> readers{
        {"libsvm rows", svm, [&](const Text& p) { return score_to_text(global, p); }},
        {"libffm rows", table("", "{5} 0:{0}:1 1:20:{4}\n", 24),
         [&](const Text& p) { return score_to_text(global, p); }},
        {"sparse training rows", svm,
         [](const Text& p) { return pack_to_bytes(train_clicks(p)); }}};
    for (const char* name : {"libfm-als-probit.txt", "libffm-1.14.txt", "xlearn-ffm-adagrad.txt"}) {
      readers.push_back(
          {name, testing::read_file(EDGEFM_FIXTURES "/trainers/" + Text(name)),
           [](const Text& p) { return serialize_weights(importers::import_model(p).model); }});
    }
    return readers;
  }

  template <size_t kCount>
  void check(const std::vector<Reader>& readers, const FileVariant (&variants)[kCount]) const {
    for (const Reader& reader : readers) {
      const Text expected = reader.read(dir.write("file", reader.clean));
      for (const FileVariant& variant : variants) {
        INFO(Text(reader.name), ", with ", Text(variant.name));
        const Text path = dir.write("file", variant.write(reader.clean));
        // In a single column of contexts, a blank line could be a missing value.
        if (Text(reader.name) == "RFGF's users" && Text(variant.name) == "blank rows") {
          CHECK_THROWS_WITH(reader.read(path), doctest::Contains("--empty-rows"));
          continue;
        }
        // Training keeps the spelling of ids, so the item +100 is not the item 100.
        const bool renames_ids = Text(reader.name) == "ratings" && Text(variant.name) == "+1 for 1";
        CHECK((reader.read(path) == expected) != renames_ids);
      }
    }
  }
};

TEST_CASE("every file dialect gives the same result as the canonical file") {
  const Files files;
  files.check(files.line_readers(), kLineVariants);
  files.check(files.table_readers(), kLineVariants);
  files.check(files.table_readers(), kTableVariants);

  // A reader that gives one result for each row drops no row that could be data.
  std::vector<Reader> skipping_readers;
  for (const Reader& reader : files.table_readers()) {
    if (io::is_any_of(reader.name,
                      {"rows", "dense rows", "ratings to score", "contexts", "RFGF's users"})) {
      CHECK_THROWS_WITH(reader.read(files.dir.write("file", reader.clean + "Total\n")),
                        doctest::Contains("\"Total\" among numbers"));
    } else {
      skipping_readers.push_back(reader);
    }
  }
  files.check(skipping_readers, kTotalsVariants);
}

TEST_CASE("an invalid cell is rejected with its line number") {
  const Files files;
  for (const Reader& reader : files.table_readers()) {
    const auto last = static_cast<int>(
        std::count(reader.clean.begin(),
                   reader.clean.begin() + static_cast<ptrdiff_t>(reader.clean.find('\n')), ','));
    for (const FileVariant& fault : kFaults) {
      INFO(Text(reader.name), ", with ", Text(fault.name));
      const Text text = transform_cells(reader.clean, [&](const Text& cell, int row, int column) {
        return row == 2 && column == last ? fault.write(cell) : cell;
      });
      CHECK_THROWS_WITH(reader.read(files.dir.write("file", text)),
                        doctest::Contains("file: line 3: "));
    }
  }
}

TEST_CASE("list literals are split; other bracketed text is one item") {
  using Items = std::vector<std::string_view>;
  const auto split = [](std::string_view cell) {
    Items items;
    io::split_list(cell, items);
    return items;
  };
  CHECK(split(R"(["it's", 'a, b','c|d'])") == Items{"it's", "a, b", "c|d"});
  CHECK(split("[ 1  2.5\n -3]") == Items{"1", "2.5", "-3"});
  CHECK(split("[]").empty());
  CHECK(split("[REC]") == Items{"[REC]"});
  CHECK(split("[18 or older]") == Items{"[18 or older]"});
  CHECK(split("[1]|[2]") == Items{"[1]", "[2]"});
  for (const char* cell : {R"(["\u00e9"])", "['a', b]", "['a]", "[np.int64(1)]", "[1 ... 9]"})
    CHECK_THROWS_AS(split(cell), io::ListError);

  const Files files;
  const Text rows = "user,item,city,tags,price,label\n1,100,Zürich,['a\\b'],2,1\n";
  CHECK_THROWS_WITH(score_to_text(files.fm, files.dir.write("file", rows)),
                    doctest::Contains("line 2: field \"tags\": the list"));
}

TEST_CASE("sparse rows saved by a spreadsheet are parsed") {
  const Files files;
  const auto scores = [&](const Text& text) {
    return score_to_text(files.global, files.dir.write("file", text));
  };
  const Text clean = scores(files.svm);
  CHECK(scores(replace_all(files.svm, " ", ";")) == clean);
  CHECK(scores(replace_all(replace_all(files.svm, " 20:", "\",\"20:"), "\n1", "\"\n+1")) == clean);
  CHECK_THROWS_WITH(scores("My rows\n" + files.svm),
                    doctest::Contains("line 1: this is not a row"));
  CHECK_THROWS_WITH(scores("1 3:0,5\n"), doctest::Contains("a decimal point, not a comma"));
}

TEST_CASE("ambiguous totals rows are rejected; non-integer ids among integers are reported") {
  using doctest::Contains;
  const Files files;
  const auto path = [&](const Text& text) { return files.dir.write("file", text); };
  const Text named = table("id,item,tags,price\n", "n{1},{1},{3},{4}\n", 12);
  const auto rank = [&](const Text& items) {
    return rank_to_text(files.fm, files.contexts_path, path(items));
  };
  CHECK_THROWS_WITH(rank(named + "Total,,,9\n"), Contains("line 14: \"Total\" looks like a row"));
  CHECK_THROWS_WITH(rank(replace_all(named, "\nn", "\n") + "Summe,,,9\n"),
                    Contains("line 14: \"Summe\" is not a whole number"));
  CHECK(rank(replace_all(replace_all(named, "\nn", "\n"), "\n103,", "\ngift,"))
            .find("line 5: \"gift\" is not a whole number") != Text::npos);
  CHECK_THROWS_WITH(train_clicks(path("shop,label\na,1\nb,0\na,1\nTotal,2\n\n")),
                    Contains("line 5: \"Total\" looks like a row of totals"));
  CHECK(train_clicks(path("shop,label\nTotal,1\nb,0\nTotal,1\n")).fields[0].size == 3);

  const rfgf::RfgfData<Text> mixed_ids{path(files.ratings + "guest,100,3\n"), {}, {}, {}};
  CHECK_THROWS_WITH(train_ratings(mixed_ids),
                    Contains("line 50: column \"userId\": \"guest\" is not"));
  rfgf::RfgfOptions options;
  options.roles["user"] = features::Role::kCategory;
  CHECK(rfgf::train_rfgf_on_files(mixed_ids, options).fields[0].encoder.strings.size() == 13);
}

TEST_CASE("a headerless file keeps all rows and is not parsed as rows without entries") {
  const Files files;
  const auto path = [&](const Text& text) { return files.dir.write("file", text); };
  const Text ranking = rank_to_text(files.rfgf, files.contexts_path, "");
  CHECK(rank_to_text(files.rfgf, path("1\n2\n3\n4\n"), "") == ranking);
  CHECK(rank_to_text(files.rfgf, path(table("", "{0}|24|M|poet|85711\n", 4)), "") == ranking);
  CHECK_THROWS_WITH(score_to_text(files.fm, path("0.5\n0.25\n")),
                    doctest::Contains("must be a header"));
  CHECK_THROWS_WITH(train_clicks(path("7,8,1\n7,9,0\n")), doctest::Contains("--label 1"));
  for (const char* text :
       {"0.5\n-nan\n", "0,5\nnan\n", ",0\n0,0.5\n1,NaN\n", "# p\n# q\n.5\nnan\n"}) {
    INFO(Text(text));
    io::PredictionReader reader(path(text));
    CHECK(reader.next() == 0.5);
    CHECK(std::isnan(reader.next().value_or(0)));
    CHECK(!reader.next());
  }
  CHECK(std::isnan(io::PredictionReader(path("-nan\n0.5\n")).next().value_or(0)));
}

}  // namespace
}  // namespace edgefm::testing
