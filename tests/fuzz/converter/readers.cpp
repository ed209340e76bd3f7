// Each input is a letter that selects the reader, followed by a user's file.
#include <functional>

#include "convert/sample_files.h"
#include "convert/trim.h"
#include "features/items.h"
#include "features/new_user_files.h"
#include "features/row_reader.h"
#include "features/sparse_reader.h"
#include "fuzz/converter/memory_file.h"
#include "inference/ranker.h"
#include "support/sample_models.h"
#include "trainers/fm/training_set.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::fuzz {
namespace {

using Reader = std::function<void(const std::string& path)>;

constexpr std::string_view kRatings =
    "userId,movieId,rating\n1,100,4\n1,101,2.5\n2,100,5\n2,102,1\n3,101,3\n3,102,4\n";
constexpr std::string_view kClicks =
    "click,user,item,age,city,price\n1,user0,10,25,Zürich,3.5\n0,\"a, b\",40.0,,Oslo,\n";
constexpr std::string_view kLists =
    "f0,f1,history,history_length,tag,tag_weight,badge,f5,place,f7,f8,f9\n"
    "1,2,10|40|0,2,tag1|tag2,0.5|2,07|3,0.5,1|2|3,1,2,3\n";

inference::LoadedModel load_sample_model(std::string_view name) {
  return {testing::get_sample_model(name).packed(format::Precision::F32), "model"};
}

Reader make_scoring_reader(std::string_view name, const features::RowOptions& options) {
  return [model = load_sample_model(name), options](const std::string& path) {
    features::RowReader reader(model, path, options);
    inference::BatchScorer scorer(model);
    for (features::RowChunk chunk; reader.next(chunk);) {
      const model::RowBatch& rows = chunk.rows;
      require(chunk.lines.size() == rows.size(), "each row has a line");
      require(options.labels != features::Labels::kRequired || rows.labels.size() == rows.size(),
              "each row has a label");
      reader.score(scorer, chunk, inference::Output::kPrediction);
    }
    reader.unknown().describe(model, path);
  };
}

Reader make_catalogue_reader(std::string_view name) {
  return [name, model = load_sample_model(name)](const std::string& path) {
    model::FloatModel described = testing::get_sample_model(name).model;
    described.catalogue = features::read_items(model, path);
    inference::Ranker(model, &*described.catalogue).rank({}, 3);
    const serialize::Image image = serialize::pack(described, {format::Precision::Int8});
    require(try_run([&] { inference::Ranker(inference::LoadedModel(image, "model")).item_id(0); }),
            "items are stored");
  };
}

// `path_member` selects the trainer's file that receives the input; null for the ratings.
Reader make_rfgf_reader(std::optional<std::string> rfgf::RfgfData<std::string>::* path_member) {
  return [path_member](const std::string& path) {
    static const MemoryFile ratings(kRatings);
    rfgf::RfgfData<std::string> paths{path_member == nullptr ? path : ratings.path(), {}, {}, {}};
    if (path_member != nullptr) paths.*path_member = path;
    const model::FloatModel model = rfgf::train_rfgf_on_files(paths, {2, 1, false, 1, 1, {}});
    require(try_run([&] { inference::LoadedModel(serialize::pack(model, {}), "model"); }),
            "a trained model opens");
  };
}

void read_sparse_training_set(const std::string& path) {
  features::SparseReader reader(io::LineReader(path), features::Labels::kRequired);
  reader.read_all();
}

void read_table_training_set(const std::string& path) {
  fm::make_table_training_set(io::read_training_table(io::LineReader(path), "", "", {}), {});
}

void read_predictions(const std::string& path) {
  static const inference::LoadedModel model = load_sample_model("linear");
  static const MemoryFile rows("1 0:1\n0 1:1\n");
  convert::ConvertOptions options;
  options.rows_path = rows.path();
  options.expect_path = path;
  convert::read_sample(model, options, 10, nullptr);
}

void read_new_user_ratings(const std::string& path) {
  static const inference::LoadedModel model = load_sample_model("rfgf");
  inference::NewUser user(model);
  features::add_ratings_from_file(user, path);
  std::string notes;
  features::format_ranking(user, {}, notes);
}

bool run_reader(const std::vector<Reader>& readers, std::string_view input) {
  const size_t choice = input.empty() ? readers.size() : static_cast<uint8_t>(input[0] - 'a');
  if (choice >= readers.size()) return false;
  const MemoryFile file(input.substr(1));
  return try_run([&] { readers[choice](file.path()); });
}

bool run_sparse_rows(std::string_view input) {
  static const std::vector<Reader> readers{
      make_scoring_reader("fm", {}),
      make_scoring_reader("ffm", {features::Labels::kRequired}),
      make_scoring_reader("deepfm_lists", {features::Labels::kOptional}),
      make_catalogue_reader("ffm"),
      read_sparse_training_set,
      read_predictions};
  return run_reader(readers, input);
}

std::vector<std::string> make_sparse_row_seeds() {
  return {"a\xEF\xBB\xBF+1 0:1 4:0.5\r\n# note\r\n\r\n-1\tqid:3 7:1e-3  99:2 # end",
          "a0:1 2:1\n4:-2\n",
          "b1 0:1:1 1:4:0.25 4:14:1\n0 2:7:1 9:99:1\n",
          "c1 0:1:1 2:3:1 2:4:1 6:1:0.5\n",
          "d7 3:9:1 4:12:1\nhat 3:10:0.5\n",
          "e1 0:1 4000000000:2\n0 3:1\n",
          "f0.25\n# note\nnan\n"};
}

bool run_table_rows(std::string_view input) {
  static const std::vector<Reader> readers{
      make_scoring_reader("deepfm", {features::Labels::kRequired}),
      make_scoring_reader("deepfm_lists", {features::Labels::kOptional}),
      make_scoring_reader("deepfm", {features::Labels::kIgnored, "", true}),
      make_scoring_reader("linear", {features::Labels::kOptional}),
      make_scoring_reader("field_fm", {features::Labels::kIgnored, "", false, true}),
      read_table_training_set};
  return run_reader(readers, input);
}

std::vector<std::string> make_table_row_seeds() {
  return {
      "a" + std::string(kClicks),
      "aClicks in May\r\n;Click; User ;ITEM;age;city;price\r\n0;+1;user1;90;31,5;\"x\"\"y\";1,5",
      "b" + std::string(kLists),
      "cuser\titem\tage\tcity\tprice\n1\t2\t3\t0\t0.5\n",
      "d1 0 0 1 0 0.5 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 2\n",
      "ef0|f2\n1|2\n4.0|0\n",
      "flabel,day,hour,tags,price\n1,mon,3,a|b,0.5\n0,tue,17,b,2.25\n1,mon,,c|a,1e3\n"};
}

bool run_rating_files(std::string_view input) {
  using Files = rfgf::RfgfData<std::string>;
  static const std::vector<Reader> readers{
      make_rfgf_reader(nullptr),
      make_rfgf_reader(&Files::users),
      make_rfgf_reader(&Files::items),
      make_rfgf_reader(&Files::test_ratings),
      make_scoring_reader("rfgf", {features::Labels::kRequired}),
      read_new_user_ratings,
      convert::read_item_list,
      make_catalogue_reader("deepfm")};
  return run_reader(readers, input);
}

std::vector<std::string> make_rating_file_seeds() {
  return {"a" + std::string(kRatings),
          "aann::x::1::99\nann::y::2::99\nbo::x::3::99\nbo::y::5::99\n",
          "buser,age,gender\n1,24,F\n2,51,M\n3,,F\n",
          "b1|24|M|artist|10001\n2|53|F|other|20002\n",
          "cmovieId,title,genres\n100,\"One, Two (1995)\",Comedy|War\n101,Three (2001),War\n",
          "c100|One|01-Jan-1995||url|0|0|0|1|1|1|0|0|0|0|0|0|0|0|0|0|0|0|0\n",
          "c100::One (1995)::Comedy|War\n101::Two (1999)::War\n",
          "d1\t100\t3\t99\n9\t999\t2\t99\n",
          "e" + std::string(kRatings),
          "fitem;rating\n100;4,5\n101;2\n555;3\n",
          "gitem\n100\n101\n",
          "hid,item,price\nhat,10,3\n=cap,40,\n"};
}

}  // namespace

std::vector<Target> get_reader_targets() {
  return {{"sparse_rows", run_sparse_rows, make_sparse_row_seeds},
          {"table_rows", run_table_rows, make_table_row_seeds},
          {"rating_files", run_rating_files, make_rating_file_seeds}};
}

}  // namespace edgefm::fuzz
