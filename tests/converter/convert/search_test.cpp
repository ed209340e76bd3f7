// Drift, budgets, mixed precision and compaction.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "helpers.h"
#include "inference/loaded_model.h"
#include "model/reference_scorer.h"
#include "report/conversion_output.h"
#include "serialize/pack_consuming.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

model::Matrix make_uniform_matrix(uint32_t rows, uint32_t cols, float bound, std::mt19937& random) {
  model::Matrix matrix(rows, cols);
  for (float& value : matrix.values)
    value = bound * (static_cast<float>(random() % 2001) / 1000 - 1);
  return matrix;
}

// An FM whose first field has most of the bytes, and whose two small ones cause most of the drift.
model::FloatModel make_skewed_model(float scale = 1) {
  std::mt19937 random(3);
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  model.task = format::Task::Classification;
  model.link = format::Link::Logistic;
  for (const auto& [name, size] : {std::pair{"item", 600U}, {"hour", 8U}, {"<b>city</b>", 8U}}) {
    model::Field& field = model.fields.emplace_back();
    field.name = name;
    field.size = size;
    field.fm_group = 0;
    field.factors =
        model.add_table(make_uniform_matrix(size, 16, scale * (size > 8 ? 0.05F : 0.7F), random));
    field.linear = model.add_table(make_uniform_matrix(size, 1, 0.5F, random));
  }
  return model;
}

// Only the first `items` items occur.
evaluate::Sample make_skewed_sample(const model::FloatModel& model, uint32_t items = 600) {
  std::mt19937 random(4);
  evaluate::Sample sample;
  for (size_t row = 0; row < 1500; ++row) {
    for (uint16_t field = 0; field < 3; ++field) {
      sample.rows.add_entry(field, random() % (field == 0 ? items : 8), 1);
    }
    sample.rows.end_row();
    const double probability = model::compute_reference_prediction(
        model, model::compute_reference_raw(model, sample.rows[row]));
    sample.rows.labels.push_back(static_cast<double>(random() % 1000) < probability * 1000 ? 1 : 0);
  }
  return sample;
}

convert::Conversion convert_skewed_model(const Flags& flags, uint32_t items = 600) {
  const model::FloatModel model = make_skewed_model();
  return convert::convert(model, parse_convert_options(flags), make_skewed_sample(model, items));
}

std::vector<float> compute_runtime_scores(const serialize::Image& image,
                                          const model::RowBatch& rows) {
  const inference::LoadedModel model(image, "model");
  return inference::BatchScorer(model).score(rows, inference::Output::kPrediction);
}

TEST_CASE("the reported drift equals the packed model's error") {
  const model::FloatModel model = make_skewed_model();
  const model::RowBatch rows = make_skewed_sample(model).rows;
  const convert::Conversion conversion =
      convert_skewed_model({{"precision", "int4"}, {"min-count", "2"}});
  const std::vector<float> scores = compute_runtime_scores(conversion.image, rows);
  std::vector<double> changes;
  double sum = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    sum += changes.emplace_back(
        std::abs(scores[i] - model::compute_reference_prediction(
                                 model, model::compute_reference_raw(model, rows[i]))));
  }
  const auto worst_row = std::max_element(changes.begin(), changes.end()) - changes.begin();
  std::sort(changes.begin(), changes.end());
  const evaluate::Drift& drift = conversion.chosen().drift;
  CHECK(drift.mean / (sum / 1500) == doctest::Approx(1).epsilon(0.001));
  CHECK(drift.tail == doctest::Approx(changes[1498]));
  CHECK(drift.worst == doctest::Approx(changes[1499]));
  CHECK(conversion.distribution.worst_rows.front().row_number == worst_row + 1);
}

TEST_CASE("auto selects int8 unless drift exceeds the limits, even with a saturated link") {
  CHECK(convert::convert(make_skewed_model(), {}).chosen().name == "int8");
  model::FloatModel saturated = make_skewed_model(4);
  saturated.bias = 200;
  const convert::Conversion conversion = convert::convert(saturated, {});
  CHECK(conversion.chosen().name == "f16");
  CHECK(conversion.is_estimate());
  CHECK(contains(report::format_conversion_text(conversion), "estimate"));
  CHECK(convert::convert(saturated, parse_convert_options({{"precision", "int8"}}))
            .chosen()
            .drift.mean > 0.003);
}

TEST_CASE("an estimate includes the ids of largest norm") {
  std::mt19937 random(5);
  model::Matrix factors = make_uniform_matrix(50000, 4, 0.1F, random);
  const auto estimate = [&] {
    model::FloatModel model = model::make_global_model({}, factors);
    model.task = format::Task::Classification;
    model.link = format::Link::Logistic;
    return convert::convert(model, parse_convert_options({{"precision", "int8"}}))
        .chosen()
        .drift.tail;
  };
  const double baseline = estimate();
  for (int d = 0; d < 4; ++d) factors.row(777)[d] *= 200;
  CHECK(estimate() > 10 * baseline);
}

TEST_CASE("lists, dense fields and an MLP are estimated and searched too") {
  std::mt19937 random(6);
  model::FloatModel model = make_skewed_model();
  model.fields[1].kind = format::FieldKind::List;
  model.fields[1].pooling = format::Pooling::Mean;
  model::Field& dense = model.fields.emplace_back();
  dense.name = "price";
  dense.kind = format::FieldKind::Dense;
  dense.size = 2;
  model.training_statistics.features = {{3, 0, 0, 1, 1}, {3, 1, 0, 1, 1}};
  model.mlp.inputs = {0, 1, 2, 3};
  model.mlp.layers = {
      {make_uniform_matrix(8, 50, 1, random),
       std::vector<float>(8),
       format::Activation::Relu,
       {},
       {},
       {}},
      {make_uniform_matrix(1, 8, 1, random), {0}, format::Activation::Identity, {}, {}, {}}};
  const convert::Conversion conversion = convert::convert(
      model, parse_convert_options({{"max-drift", "0.0005,1"}, {"report-values", "true"}}));
  CHECK(conversion.chosen().drift.mean <= 0.0005);
  CHECK(conversion.chosen().plan.precision == format::Precision::Int8);
  CHECK(conversion.chosen().plan.mlp_precision == format::Precision::F16);
  CHECK(contains(conversion.distribution.worst_rows.front().entries, "price="));
}

TEST_CASE("size and drift limits promote the small, sensitive fields") {
  const convert::Candidate int4 = convert_skewed_model({{"precision", "int4"}}).chosen();
  const convert::Candidate manual =
      convert_skewed_model({{"precision", "int4"}, {"field-precision", "hour=int8,2=int8"}})
          .chosen();
  REQUIRE(manual.drift.mean < int4.drift.mean / 4);

  const convert::Candidate fitted =
      convert_skewed_model({{"max-size", std::to_string(manual.size + 50)}}).chosen();
  CHECK(fitted.size <= manual.size + 50);
  CHECK(fitted.drift.mean <= manual.drift.mean);
  const convert::Candidate smallest =
      convert_skewed_model({{"max-drift", std::to_string(manual.drift.mean * 1.05)}}).chosen();
  CHECK(smallest.size == manual.size);
  CHECK(convert_skewed_model({{"max-size", "1MB"}}).chosen().name == "f32");
  CHECK(convert_skewed_model({{"max-size", std::to_string(int4.size)}}).image.size == int4.size);
  for (uint64_t limit = int4.size; limit < manual.size; limit += 23) {
    CHECK(convert_skewed_model({{"max-size", std::to_string(limit)}}).image.size <= limit);
  }
}

TEST_CASE("with more tables than rounding trials, a size limit still finds the sensitive ones") {
  std::mt19937 random(7);
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  for (uint32_t index = 0; index < 200; ++index) {
    model::Field& field = model.fields.emplace_back();
    field.size = 20;
    field.fm_group = 0;
    field.factors =
        model.add_table(make_uniform_matrix(20, 16, index % 50 == 7 ? 1 : 0.02F, random));
  }
  evaluate::Sample sample;
  for (size_t row = 0; row < 50; ++row) {
    for (uint16_t field = 0; field < 200; ++field) sample.rows.add_entry(field, random() % 20, 1);
    sample.rows.end_row();
  }
  // A mix of precisions has float scales, which take one more byte for each row.
  const uint64_t size =
      convert::convert(model, parse_convert_options({{"precision", "int4"}}), sample).image.size +
      uint64_t{200} * 20;
  const convert::Conversion fitted = convert::convert(
      model, parse_convert_options({{"max-size", std::to_string(size + 1500)}}), sample);
  for (const uint32_t field : {7, 57, 107, 157}) {
    CHECK(fitted.chosen().plan.field_precisions.contains(field));
  }
}

TEST_CASE("max-metric-loss is enforced and requires labels") {
  CHECK(convert_skewed_model({{"max-metric-loss", "0.1"}}).chosen().name == "int4");
  CHECK_THROWS_ERROR(convert_skewed_model({{"max-metric-loss", "0.001"}, {"min-count", "9999"}}),
                     "of auc");
  CHECK_THROWS_ERROR(
      convert::convert(make_skewed_model(), parse_convert_options({{"max-metric-loss", "0.1"}})),
      "labels");
}

TEST_CASE("if no plan satisfies the limits, the error lists the candidates and no file changes") {
  const TempDir dir;
  convert::ConvertOptions options =
      parse_convert_options({{"max-size", "2KB"}, {"report", dir.path("page")}});
  options.output_path = dir.write("out", "old");
  CHECK_THROWS_ERROR(convert::convert(make_skewed_model(), options), "bytes too large");
  options::set_convert_option(options, "max-size", "10KB");
  options::set_convert_option(options, "max-drift", "1e-6");
  CHECK_THROWS_ERROR(convert::convert(make_skewed_model(), options), "mean drift over 1e-06");
  CHECK(read_file(options.output_path) == "old");
  CHECK(dir.file_count() == 1);
}

TEST_CASE("a sparse id space is compacted by default, and no score changes") {
  model::FloatModel model = make_skewed_model();
  for (const uint32_t table : {0, 1}) {
    model::Matrix& rows = model.tables[table];
    for (uint32_t id = 0; id < rows.rows; ++id)
      std::fill_n(rows.row(id), id % 10 == 0 ? 0 : rows.cols, 0);
  }
  const serialize::Image compact =
      convert::convert(model, parse_convert_options({{"precision", "f32"}})).image;
  const serialize::Image plain =
      convert::convert(model,
                       parse_convert_options({{"precision", "f32"}, {"compact-ids", "false"}}))
          .image;
  CHECK(compact.size < plain.size / 4);
  const model::RowBatch rows = make_skewed_sample(model).rows;
  const std::vector<float> before = compute_runtime_scores(plain, rows);
  const std::vector<float> after = compute_runtime_scores(compact, rows);
  CHECK(std::equal(before.begin(), before.end(), after.begin(),
                   [](float a, float b) { return std::abs(a - b) < 1e-6; }));
}

TEST_CASE("rare ids share their mean, or count as zero") {
  const Flags exact = {{"precision", "f32"}, {"min-count", "1"}};
  const convert::Conversion merged = convert_skewed_model(exact, 50);
  CHECK(merged.image.size < convert_skewed_model({exact[0]}).image.size / 4);
  CHECK(merged.chosen().drift.worst < 1e-5);
  CHECK(contains(merged.notes.front(), "Merged 550 of 616 ids"));

  const auto get_item_weight = [](const model::FloatModel& model, uint32_t id) {
    return *model.tables[model.fields[0].linear.value_or(0)].row(id);
  };
  const model::FloatModel original = make_skewed_model();
  double mean = 0;
  for (uint32_t id = 50; id < 600; ++id) mean += get_item_weight(original, id) / 550.0;
  CHECK(get_item_weight(serialize::unpack(merged.image), 599) == doctest::Approx(mean));
  CHECK(get_item_weight(serialize::unpack(
                            convert_skewed_model({exact[0], exact[1], {"rare", "drop"}}, 50).image),
                        599) == 0);
}

TEST_CASE("the HTML report and the JSON list every precision, and HTML escapes names") {
  const TempDir dir;
  const Flags flags = {{"report", dir.path("page.html")}};
  const convert::Conversion conversion = convert_skewed_model(flags);
  convert::ConvertOptions options = parse_convert_options(flags);
  options.output_path = dir.path("model.efm");
  report::write_conversion(conversion, options, "");
  const std::string page = read_file(dir.path("page.html"));
  CHECK(contains(page, "&#60;b&#62;city"));
  CHECK_FALSE(contains(page, "<b>"));

  const nlohmann::json json = nlohmann::json::parse(report::format_conversion_json(conversion));
  CHECK(json["candidates"].size() == 4);
  CHECK(json["model"]["fields"][2]["name"] == "<b>city</b>");
  CHECK(json["model"]["contents"][0]["bytes"] == 600 * 20);
  CHECK(json["metrics"]["auc"] > 0.6);
  uint64_t rows = 0;
  for (const nlohmann::json& bin : json["histogram"]) rows += bin["rows"].get<uint64_t>();
  CHECK(rows == 1500);
}

TEST_CASE("a catalogue's bytes are listed, and its top ten compared") {
  const convert::Conversion exact = convert_skewed_model({{"items", "item"}, {"precision", "f32"}});
  CHECK(exact.chosen().top_overlap == 1);
  const nlohmann::json catalogue =
      nlohmann::json::parse(report::format_conversion_json(exact))["model"]["contents"][3];
  CHECK(catalogue["name"] == "catalogue");
  CHECK(catalogue["rows"] == 600);
  const Flags few_items = {{"items", "item"}, {"precision", "f32"}, {"min-count", "1"}};
  CHECK(convert_skewed_model(few_items, 50).chosen().top_overlap.value_or(1) < 0.5);
}

TEST_CASE("option values are parsed with units and in any case") {
  CHECK(parse_convert_options({{"max-size", "64KB"}}).max_size == 65536);
  CHECK(parse_convert_options({{"max-size", "1.5 mib"}}).max_size == 1572864);
  CHECK(parse_convert_options({{"normalize", "False"}}).trainer_settings.normalize == false);
  CHECK_THROWS_ERROR(parse_convert_options({{"max-size", "big"}}), "--max-size \"big\"");
  CHECK_THROWS_ERROR(parse_convert_options({{"clamp", "5,1"}}), "LO,HI");
  CHECK_THROWS_ERROR(parse_convert_options({{"max-drift", "nan"}}), "expected a number");
  CHECK_THROWS_ERROR(convert_skewed_model({{"field-precision", "town=f16"}}), "no field \"town\"");
}

TEST_CASE("weights that would overflow once packed are refused") {
  testing::Random random(1);
  model::FloatModel scaled = testing::make_random_fm({3}, 2, format::IdSpace::Global, random);
  scaled.pair_scale = 2;
  scaled.tables[scaled.fields[0].factors.value_or(0)].values[0] = 3e38F;
  model::FloatModel wide = testing::make_random_deepfm({3, 1}, 2, {2}, random);
  model::FloatModel tabulated = wide;
  wide.mlp.layers[0].weights.values[0] = wide.mlp.layers[0].weights.values[1] = 3e38F;
  tabulated.fields[1].kind = format::FieldKind::Dense;
  tabulated.tables[tabulated.fields[1].factors.value_or(0)].values[0] = 1e30F;
  tabulated.mlp.layers[0].weights.values[2] = 1e30F;
  for (const model::FloatModel& model : {scaled, wide, tabulated}) {
    CHECK_THROWS_ERROR(serialize::pack(model, {format::Precision::Int8}),
                       "so large that they overflow");
  }
}

TEST_CASE("packing that frees the weights as it goes writes the same bytes") {
  testing::Random random(1);
  model::FloatModel model =
      testing::make_random_fm({9000, 9000}, 20, format::IdSpace::PerField, random);
  model.fields[1].linear = model.fields[0].linear;
  for (model::Matrix& table : model.tables) std::fill(table.row(4000), table.row(6000), 0.0F);
  for (const bool compact : {false, true}) {
    const serialize::PackPlan plan{format::Precision::F32, {}, {}, compact};
    model::FloatModel consumed = model;
    CHECK((copy_image_bytes(serialize::pack_consuming(consumed, plan)) ==
           copy_image_bytes(serialize::pack(model, plan))));
  }
}

}  // namespace
}  // namespace edgefm::testing
