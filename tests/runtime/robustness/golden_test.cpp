// Files of released format versions keep their meaning. fixtures/golden-v2/README.md describes
// them.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <filesystem>
#include <sstream>

#include "checksum.h"
#include "support/path_tester.h"
#include "support/run_command.h"
#include "support/sample_models.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

std::string get_golden_directory(uint32_t version) {
  return EDGEFM_FIXTURES "/golden-v" + std::to_string(version) + "/";
}

inference::LoadedModel load_golden(uint32_t version, const std::string& name,
                                   format::Precision precision) {
  return inference::LoadedModel::from_file(get_golden_directory(version) + name + "-" +
                                           std::string(serialize::get_precision_name(precision)) +
                                           ".efm");
}

template <typename T>
T read_value(std::istream& line) {
  T value{};
  line >> value;
  return value;
}

model::RowBatch read_entries(std::istream& line) {
  model::RowBatch row;
  row.fields.reserve(1);  // null would mean one entry for each field
  uint16_t field = 0;
  uint32_t id = 0;
  float value = 0;
  for (char colon = 0; line >> field >> colon >> id >> colon >> value;) {
    row.add_entry(field, id, value);
  }
  row.end_row();
  return row;
}

// Reads a context from `line`.
std::vector<edgefm_ranked> rank_items(const edgefm_model* model, std::istream& line,
                                      uint32_t top_count) {
  const model::RowBatch entries = read_entries(line);
  const edgefm_row row = entries[0];
  AlignedBytes scratch(edgefm_rank_scratch_size(model));
  AlignedBytes context(edgefm_context_size(model));
  std::vector<edgefm_ranked> best(top_count);
  edgefm_ranking ranking{};
  ranking.best = best.data();
  ranking.capacity = top_count;
  ranking.raw = 1;
  REQUIRE(edgefm_prepare(model, &row, scratch.data(), scratch.size(), context.data(),
                         context.size()) == EDGEFM_OK);
  REQUIRE(edgefm_rank(model, context.data(), context.size(), scratch.data(), scratch.size(),
                      &ranking) == EDGEFM_OK);
  best.resize(ranking.count);
  return best;
}

float compute_ranked_score(const edgefm_model* model, std::istream& line) {
  const auto id = read_value<std::string>(line);
  uint32_t index = 0;
  if (edgefm_find_item_by_name(model, id.c_str(), &index) != EDGEFM_OK) {
    REQUIRE(edgefm_find_item(model, std::stoll(id), &index) == EDGEFM_OK);
  }
  edgefm_catalogue_info info{};
  REQUIRE(edgefm_get_catalogue_info(model, &info) == EDGEFM_OK);
  for (const edgefm_ranked& item : rank_items(model, line, info.item_count)) {
    if (item.index == index) return item.score;
  }
  return NAN;
}

// Returns the id or the value of the first entry that a field's raw values give.
float encode_first_entry(const edgefm_model* model, std::istream& line, bool returns_id) {
  const auto field = read_value<uint32_t>(line);
  std::deque<std::string> texts;
  std::vector<edgefm_value> values;
  for (std::string type; line >> type;) {
    const std::string& text = texts.emplace_back(read_value<std::string>(line));
    values.push_back(type == "text"      ? edgefm_text(text.c_str())
                     : type == "integer" ? edgefm_integer(std::stoll(text))
                                         : edgefm_number(std::stod(text)));
  }
  EDGEFM_ENTRIES(entries, 4);
  REQUIRE(edgefm_encode(model, field, values.data(), nullptr, values.size(), &entries) ==
          EDGEFM_OK);
  REQUIRE(entries.count == values.size());
  return returns_id ? static_cast<float>(entries.ids[0]) : entries.values[0];
}

float compute_latent_term(const edgefm_model* model, std::istream& line, AlignedBytes& scratch) {
  std::vector<edgefm_term> terms(16);
  edgefm_explanation explanation{terms.data(), 16, 0};
  const auto user = read_value<uint32_t>(line);
  REQUIRE(edgefm_explain(model, user, read_value<uint32_t>(line), scratch.data(), scratch.size(),
                         &explanation) == EDGEFM_OK);
  REQUIRE(terms[1].kind == EDGEFM_TERM_LATENT);
  return terms[1].value;
}

float compute_new_user_score(const inference::LoadedModel& loaded, std::istream& line,
                             AlignedBytes& scratch) {
  const edgefm_model* const model = loaded.get();
  AlignedBytes state(EDGEFM_FOLD_IN_STATE_SIZE(loaded.info().factor_count));
  std::vector<float> user(loaded.info().factor_count + 1);
  const auto trait = read_value<uint32_t>(line);
  const auto rated = read_value<uint32_t>(line);
  const edgefm_profile profile{&trait, 1};
  float score = NAN;
  REQUIRE(edgefm_fold_in_begin(model, state.data(), state.size()) == EDGEFM_OK);
  REQUIRE(edgefm_fold_in_add(model, state.data(), state.size(), rated, read_value<float>(line)) ==
          EDGEFM_OK);
  REQUIRE(edgefm_fold_in_solve(model, state.data(), state.size(), &profile, scratch.data(),
                               scratch.size(), user.data(), user.size()) == EDGEFM_OK);
  REQUIRE(edgefm_score_new_user_raw(model, user.data(), user.size(), read_value<uint32_t>(line),
                                    &score) == EDGEFM_OK);
  return score;
}

float compute_result(const inference::LoadedModel& model, const std::string& result_kind,
                     std::istream& line) {
  AlignedBytes scratch(EDGEFM_RECOMMENDER_SCRATCH_SIZE(model.info().factor_count));
  if (result_kind == "item") return compute_ranked_score(model.get(), line);
  if (result_kind == "best") return rank_items(model.get(), line, 1).at(0).score;
  if (result_kind == "id" || result_kind == "value")
    return encode_first_entry(model.get(), line, result_kind == "id");
  if (result_kind == "latent") return compute_latent_term(model.get(), line, scratch);
  if (result_kind == "new_user") return compute_new_user_score(model, line, scratch);
  return inference::BatchScorer(model).score(
      read_entries(line),
      result_kind == "raw" ? inference::Output::kRaw : inference::Output::kPrediction)[0];
}

// An int8 layer rounds its inputs, and a quantized catalogue rounds its items a second time.
double get_golden_tolerance(const inference::LoadedModel& model, format::Precision precision,
                            const std::string& result_kind) {
  const bool rounds =
      result_kind == "item" || result_kind == "best" || model.info().kind == EDGEFM_KIND_DEEPFM;
  if (!rounds || precision == format::Precision::F32) return 3e-5;
  return precision == format::Precision::F16 ? 2e-3 : 0.04;
}

size_t check_golden_lines(const inference::LoadedModel& model, format::Precision precision,
                          const std::string& text) {
  std::istringstream lines(text);
  size_t count = 0;
  for (std::string whole; std::getline(lines, whole); ++count) {
    INFO(whole);
    std::istringstream line(whole);
    const auto result_kind = read_value<std::string>(line);
    std::array<double, kAllPrecisions.size()> expected{};
    for (double& value : expected) line >> value;
    const double expected_value = expected.at(static_cast<size_t>(precision));
    CHECK(std::abs(compute_result(model, result_kind, line) - expected_value) <=
          get_golden_tolerance(model, precision, result_kind) * (1 + std::abs(expected_value)));
  }
  return count;
}

// Returns the number of models.
size_t check_golden_directory(uint32_t version) {
  size_t model_count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(get_golden_directory(version))) {
    if (entry.path().extension() != ".txt") continue;
    ++model_count;
    const std::string name = entry.path().stem();
    const std::string text = read_file(entry.path());
    for (const format::Precision precision : kAllPrecisions) {
      for (const inference::LoadedModel& model :
           load_on_every_path(load_golden(version, name, precision).image())) {
        INFO(version, " ", name, " ", std::string(serialize::get_precision_name(precision)), " ",
             std::string(edgefm_path_name(edgefm_get_path(model.get()))));
        CHECK(model.info().format_version == format::kVersion);
        CHECK(check_golden_lines(model, precision, text) >= 12);
        edgefm_deployment_info info{};
        REQUIRE(edgefm_get_deployment_info(model.get(), &info) == EDGEFM_OK);
        AlignedBytes scratch(edgefm_scratch_size(model.get()));
        CHECK(edgefm_self_test(model.get(), scratch.data(), scratch.size()) ==
              (info.test_row_count != 0 ? EDGEFM_OK : EDGEFM_ERROR_NOT_IN_MODEL));
      }
    }
  }
  return model_count;
}

}  // namespace

TEST_CASE("golden files give their results on every instruction set") {
  CHECK(check_golden_directory(1) == 8);
  CHECK(check_golden_directory(2) == 18);
}

TEST_CASE("the current version's golden files have every required feature") {
  uint32_t features = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(get_golden_directory(format::kVersion))) {
    if (entry.path().extension() != ".efm") continue;
    format::Header header;
    read_file(entry.path())
        .copy(reinterpret_cast<char*>(&header), sizeof(header), format::kHeaderOffset);
    CHECK(header.format_version() == format::kVersion);
    features |= header.required_features();
  }
  CHECK(features == static_cast<uint32_t>(format::Feature::ANY));
}

TEST_CASE("golden encoders give the same entries") {
  uint32_t version = 1;
  SUBCASE("version 1") {}
  SUBCASE("version 2") { version = 2; }
  for (const format::Precision precision : kAllPrecisions) {
    const inference::LoadedModel model = load_golden(version, "deepfm", precision);
    EDGEFM_ENTRIES(entries, 6);
    edgefm_encode_text(model.get(), 0, "user2", &entries);
    CHECK(entries.ids[0] == 2);
    edgefm_entries_clear(&entries);
    edgefm_encode_text(model.get(), 0, "stranger", &entries);
    edgefm_encode_integer(model.get(), 1, 90, &entries);
    edgefm_encode_number(model.get(), 2, 15, &entries);
    edgefm_encode_text(model.get(), 3, "Comedy", &entries);
    edgefm_encode_number(model.get(), 4, 12, &entries);
    REQUIRE(entries.count == 5);
    CHECK(std::vector(entries.ids, entries.ids + 5) == std::vector<uint32_t>{4, 3, 2, 1, 0});
    CHECK(entries.values[4] == 0.5F);
  }
}

// Firmware in the field compares these with its own.
TEST_CASE("converting a golden file again keeps its fingerprints") {
  uint32_t version = 1;
  SUBCASE("version 1") {}
  SUBCASE("version 2") { version = 2; }
  for (const char* name : {"fm", "ffm", "deepfm", "deepfm_lists", "rfgf"}) {
    const inference::LoadedModel before = load_golden(version, name, format::Precision::F32);
    const inference::LoadedModel after(
        serialize::pack(serialize::unpack(before.image()), {format::Precision::Int8}), name);
    std::array<edgefm_deployment_info, 2> infos{};
    REQUIRE(edgefm_get_deployment_info(before.get(), &infos[0]) == EDGEFM_OK);
    REQUIRE(edgefm_get_deployment_info(after.get(), &infos[1]) == EDGEFM_OK);
    CHECK(std::memcmp(&infos[0], &infos[1], sizeof(infos[0])) == 0);
  }
}

TEST_CASE("a later format version is reported regardless of the remaining bytes") {
  const serialize::Image image = load_golden(2, "fm", format::Precision::Int8).image();
  AlignedBytes later(image.size);
  std::memset(later.data(), 0xA5, later.size());
  std::memcpy(later.data(), image.data(), format::kHeaderOffset);
  const uint32_t version = format::kVersion + 1;
  std::memcpy(later.data() + format::kHeaderOffset, &version, sizeof(version));
  edgefm_model model;
  CHECK(edgefm_open(&model, later.data(), later.size()) == EDGEFM_ERROR_FORMAT_VERSION);
  CHECK(edgefm_open_verified(&model, later.data(), later.size()) == EDGEFM_ERROR_FORMAT_VERSION);
  CHECK(contains(edgefm_status_text(EDGEFM_ERROR_FORMAT_VERSION), "format version"));
}

}  // namespace edgefm::testing
