#include "features/row_reader.h"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>
#include <set>

#include "evaluate/score_file.h"
#include "features/table_encoder.h"
#include "support/encoded_model.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

using doctest::Contains;

// Three features with the linear weights 1, 10 and 100.
inference::LoadedModel make_digits_model(uint32_t ffm_fields = 0) {
  model::Matrix linear(3, 1);
  linear.values = {1, 10, 100};
  return testing::load_as_f32(
      model::make_global_model(linear, model::Matrix(3, ffm_fields * 4), ffm_fields));
}

// What `score` would print, followed by its notes.
std::string score_to_text(const inference::LoadedModel& model, const std::string& text,
                          const features::RowOptions& options = {}) {
  const testing::TempDir dir;
  features::RowReader reader(model, dir.write("rows", text), options);
  std::string printed;
  const auto print = [&](std::string_view more) { printed += more; };
  const features::UnknownCounts unknown =
      evaluate::score_rows(reader, inference::Output::kRaw, 1, print);
  return printed + unknown.describe(model, "rows") + unknown.describe_imputed(model, "rows");
}

TEST_CASE("all row dialects for global ids give the canonical scores") {
  const inference::LoadedModel model = make_digits_model();
  for (const char* text : {
           "1 0:1 2:0.5\n0 1:2\n",
           "0:1 2:.5\n1:2",
           "1 7:0:1 8:2:0.5\n0 7:1:2\n",
           "\xEF\xBB\xBF+1\t0:1\t2:5e-1\r\n-1\t1:+2\r\n",
           "# rows\n\n  1   0:1  2:0.5  # one\n\n0 1:2#two\n",
           "1,0:1,2:0.5\n0,1:2\n",
           "1.0 qid:4 0.0:1.0 2.0:0.5\n0 qid:4 0000000001:2\n",
           "1,1,0,0.5\n0,0,2,0\n",
           "1\t0\t0.5\n0\t2\t0\n",
           "Test rows,,\n1,0,0.5\n0,2,0\n",
           "1 1 0 0.5\n0 0 2 0\n",
           "1;0;0,5\n0;2;0\n",
           "a,b,Label,c\n1,0,1,0.5\n0,2,0,0\n",
           "Report\n,a,b,c\n0,1,0,0.5\n1,0,2,0\n",
       }) {
    INFO(std::string(text));
    CHECK(score_to_text(model, text) == "51\n20\n");
  }
  CHECK(score_to_text(model, "1\n0 1:2\n1\n") == "0\n20\n0\n");
  CHECK(score_to_text(model, "a,b,c\n").empty());
  CHECK_THROWS_WITH(score_to_text(model, ""), Contains("the file is empty"));
}

TEST_CASE("invalid rows for global ids report the line number and cause") {
  const inference::LoadedModel model = make_digits_model();
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"1 0:1\n\n1 0:x\n", "line 3: the value in \"0:x\""},
           {"1 0:1\n1 0:nan\n", "line 2: the value"},
           {"1 0:1\n1 0:1e39\n", "line 2: the value"},
           {"1 0:1\n1 0:\n", "line 2: the value"},
           {"1 0:1\n1 0:0,5\n", "line 2: \"5\" is not id:value"},
           {"1 0:1\n1 -1:1\n", "line 2: the id"},
           {"1 0:1\n1 4294967296:1\n", "line 2: the id"},
           {"1 0:1\n1 0:1:1\n", "line 2: \"0:1:1\" is not id:value"},
           {"1 0:1\n0:1 1:1\n", "line 2: this row has no label"},
           {"0:1\n1 1:1\n", "line 2: this row has a label"},
           {"1 0:1\nx 1:1\n", "line 2: the label \"x\""},
           {"1 0:1\n1 2:3e38\n", "line 2: "},
           {"1,2,3\n1,,3\n", "line 2: column 2: the cell is empty"},
           {"1,2,3,\n4,5,6,\n", "unclear whether the first is a label"},
           {"1,2\n", "a table of 2 columns, but the model has 3 features"},
           {"y,a,b,c\n1,2,3,4\n", "--label"},
           {"1;2,5;3\n1;1.250;3\n", "line 2: column 2: \"1.250\" could be thousands"},
       }) {
    const std::string rows = text;
    const Contains expected(message);
    CHECK_THROWS_WITH(score_to_text(model, rows), expected);
  }
  CHECK_THROWS_WITH(score_to_text(model, "0:1\n", {features::Labels::kRequired}),
                    Contains("a label"));
  CHECK_THROWS_WITH(score_to_text(make_digits_model(2), "1 0:1\n"), Contains("line 1: 1 entries"));
}

TEST_CASE("unknown ids are counted for each field") {
  CHECK(score_to_text(make_digits_model(), "1 0:1 9:1 4294967295:1\n") ==
        "1\nrows: 2 unknown ids, the first being \"9\"\n");
  CHECK(score_to_text(make_digits_model(2), "1 0:0:1 1:5:1 70000:1:1\n") ==
        "11\nrows: field 1: 1 unknown id, the first being \"5\"\n"
        "rows: fields that the model lacks: 1 unknown id, the first being \"1\"\n");
}

TEST_CASE("all table dialects of raw values give the canonical scores") {
  const inference::LoadedModel model = testing::load_as_f32(testing::make_viewer_model());
  for (const char* text : {
           "user,city,genres,age\n25,Zürich,Comedy|Drama,45\n10,25,,30\n",
           "Age , GENRES,note,City,user\n45,Drama | Comedy,x,Zürich,25.0\n3e1,,,25.0,+10\n",
           "Viewers, May;;;\n;user;city;genres;age\n0;25,0;Zürich;Comedy|Drama;45,0\n1;10;25;;30\n",
           "# user city genres age\n25 Zürich Comedy|Drama 45\n10 25 \"\" 30\n",
           "1 0:2:1 1:1:1 2:0:1 2:1:1 3:0:2.5\n0 0:0:1 1:3:1 3:0:1\n",
       }) {
    INFO(std::string(text));
    CHECK(score_to_text(model, text) == "2823\n1041\n");
  }
  CHECK(score_to_text(model, "user,city,genres,age\n2,1,0|1,2.5\n", {{}, "", true}) == "2823\n");
  CHECK(score_to_text(model, "user,city,genres,age\n7,Oslo,,NA\n8,,Drama,\n") ==
        "1004\n1204\n"
        "rows: field \"user\": 2 unknown values, the first being \"7\"\n"
        "rows: field \"city\": 1 unknown value, the first being \"Oslo\"; 1 missing\n"
        "rows: field \"age\": 2 missing\n");

  const std::string header = "user,city,genres,age\n";
  CHECK_THROWS_WITH(score_to_text(model, header + ",Paris,,1\n"),
                    Contains("line 2: field \"user\": a value is missing"));
  CHECK_THROWS_WITH(score_to_text(model, header + "2.5,Paris,,1\n"), Contains("\"2.5\" is not an"));
  CHECK_THROWS_WITH(score_to_text(model, header + "10,Paris,,old\n"), Contains("\"old\" is not a"));
  CHECK_THROWS_WITH(score_to_text(model, "user,city,age\n10,Paris,1\n"),
                    Contains("named \"genres\""));
  CHECK_THROWS_WITH(score_to_text(model, "age," + header),
                    Contains("two columns are named \"age\""));
  CHECK_THROWS_WITH(score_to_text(model, "10,Paris,Drama,1\n"), Contains("must be a header"));
}

TEST_CASE("Latin-1 text is rejected") {
  const model::FloatModel model = testing::make_viewer_model();
  const std::string rows = "user,city,genres,age\n10,Z\xFCrich,,20\n10,Besan\xE7on,,20\n";
  CHECK_THROWS_WITH(score_to_text(testing::load_as_f32(model), rows),
                    Contains(R"(line 2: "Z\x{fc}rich" is not valid UTF-8)"));
}

TEST_CASE("mutated files are scored, or rejected with the file name") {
  const std::array<inference::LoadedModel, 3> models{
      make_digits_model(), make_digits_model(2),
      testing::load_as_f32(testing::make_viewer_model())};
  const std::array<std::string, 4> clean{
      "1 0:0:1 1:2:0.5\n0 1:1:2\n", "0:1 2:1\n1:1\n", "1;0;0,5\n0;2;0\n",
      "user,city,genres,age\n25,\"Rome, IT\",Comedy|Drama,45\n10,25,,30\n"};
  const std::string_view noise = ",;:|#\" \t\r\n.-19e\xC3";
  std::mt19937 random(9);
  for (int trial = 0; trial < 1500; ++trial) {
    std::string text = clean[random() % clean.size()];
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      const size_t offset = random() % (text.size() + 1);
      const size_t erased = random() % 8 == 0 ? text.size() : random() % 3;
      text.replace(offset, erased, random() % 3, noise[random() % noise.size()]);
    }
    try {
      score_to_text(models[random() % models.size()], text);
    } catch (const Error& error) {
      INFO(text);
      REQUIRE(std::string(error.what()).find("/rows: ") != std::string::npos);
    }
  }
}

TEST_CASE("cached ids in a long table match the vocabularies") {
  constexpr uint32_t kSize = 600;
  std::mt19937 random(2);
  std::set<std::string> distinct;  // of every length, and differing in a single letter
  while (distinct.size() < kSize) {
    std::string word(1 + random() % 20, 'a');
    for (int n = 0; n < 2; ++n) word[random() % word.size()] = 'b';
    distinct.insert(word);
  }
  const std::vector<std::string> words(distinct.begin(), distinct.end());
  model::Field up = testing::make_encoded_field("up", format::FieldKind::Category, kSize,
                                                format::EncoderKind::Strings);
  model::Field down = up;
  down.name = "down";
  for (uint32_t i = 0; i < kSize; ++i) {
    up.encoder.strings.emplace_back(words[i], i);
    down.encoder.strings.emplace_back(words[i], kSize - 1 - i);
  }
  down.unknown_id = 0;
  down.encoder.on_unknown = format::Rule::Substitute;
  std::string text = "up,down\n";
  std::string expected;
  for (int row = 0; row < 4000; ++row) {
    const size_t i = random() % kSize;
    text += words[i] + "," + (row % 4 == 0 ? "new" : words[i]) + "\n";
    expected += std::format("{}\n", i + 1 + 10 * (row % 4 == 0 ? 1 : kSize - i));
  }
  expected += "rows: field \"down\": 1000 unknown values, the first being \"new\"\n";
  CHECK((score_to_text(testing::load_as_f32(testing::make_linear_model({up, down})), text) ==
         expected));
}

TEST_CASE("a file of items has keys and only some fields") {
  const inference::LoadedModel model = testing::load_as_f32(testing::make_viewer_model());
  const testing::TempDir dir;
  features::RowReader reader(model, dir.write("items", "genres,id\nDrama,m 1\n\n,m2\n"),
                             {features::Labels::kKeys, "id", false, true});
  features::RowChunk chunk;
  REQUIRE(reader.next(chunk));
  CHECK(reader.fields() == std::vector<uint32_t>{2});
  CHECK(chunk.keys == std::vector<std::string>{"m 1", "m2"});
  CHECK(chunk.lines == std::vector<uint64_t>{2, 4});
  CHECK(chunk.rows.ends == std::vector<size_t>{1, 1});
}

TEST_CASE("an empty row has the same score alone and in a batch") {
  const inference::LoadedModel model = testing::load_as_f32(testing::make_viewer_model());
  model::RowBatch rows;
  rows.end_row();
  const float alone = inference::BatchScorer(model).score(rows, inference::Output::kRaw).at(0);
  rows.add_entry(0, 0, 1);
  rows.end_row();
  CHECK(inference::BatchScorer(model).score(rows, inference::Output::kRaw).at(0) == alone);
}

TEST_CASE("a list takes its weights and its length from other columns") {
  model::Field history =
      testing::make_encoded_field("seen", format::FieldKind::List, 4, format::EncoderKind::None);
  history.encoder.weight_column = "stars";
  history.encoder.length_column = "n";
  const inference::LoadedModel model = testing::load_as_f32(testing::make_linear_model({history}));
  CHECK(score_to_text(model, "seen,stars\n1|3|0,1|10|100\n") == "142\n");
  CHECK(score_to_text(model, "seen,stars,n\n1|3|0,1|10|100,2\n") == "42\n");
  CHECK_THROWS_WITH(score_to_text(model, "seen,stars\n1|3,1\n"),
                    Contains("1 weights for a list of 2"));
}

TEST_CASE("columns of each type encode as the table does") {
  const inference::LoadedModel model = testing::load_as_f32(testing::make_viewer_model());
  const std::array users{io::Value::from_integer(25), io::Value::from_float32(10)};
  const std::array cities{io::Value::from_text("Zürich"), io::Value::from_unsigned(25)};
  const std::array genres{io::Value::from_text("Comedy"), io::Value::from_text("Drama")};
  std::array ages{io::Value::from_text("45"), io::Value::from_float64(NAN)};
  const auto view_values = [](const char* name, const std::array<io::Value, 2>& values) {
    const auto* const data = reinterpret_cast<const char*>(values.data());
    return io::TableColumn{name, 2, {io::ElementType::kValue, data, 2, sizeof(io::Value)}};
  };
  io::Table table{"rows",
                  {view_values("age", ages), view_values("User", users),
                   view_values("city", cities), view_values("genres", genres)}};
  const std::array<int64_t, 3> list_offsets{0, 2, 2};
  table.columns[3].list_offsets = list_offsets.data();
  model::RowBatch rows;
  features::UnknownCounts unknown;
  const features::TableEncoder encoder(
      model, table,
      features::find_field_columns(model, io::get_layout(table), features::TableContent::kRows),
      false);
  encoder.encode_rows(0, 2, rows, unknown);
  CHECK(inference::BatchScorer(model).score(rows, inference::Output::kRaw) ==
        std::vector<float>{2823, 1041});
  CHECK(unknown.empty());
  CHECK(unknown.imputed_counts[3] == 1);

  ages[1] = io::Value::from_float64(INFINITY);
  size_t failed_row = 0;
  try {
    encoder.encode_rows(0, 2, rows, unknown);
  } catch (const features::ValueError& error) {
    failed_row = error.row();
  }
  CHECK(failed_row == 1);
}

}  // namespace
}  // namespace edgefm::testing
