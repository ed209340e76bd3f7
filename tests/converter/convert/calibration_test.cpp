// Calibration, held-out drift, and the search over mixed widths.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "helpers.h"
#include "inference/loaded_model.h"
#include "model/reference_scorer.h"
#include "model/row_counts.h"
#include "quantize/score_gradients.h"
#include "report/conversion_output.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

const FieldSizes& get_zipf_sizes() {
  static const FieldSizes sizes = {300, 900, 5, 3};
  return sizes;
}

// The frequency of a field's id is about inversely proportional to its index.
evaluate::Sample make_zipf_sample(format::IdSpace ids, size_t row_count, uint32_t seed) {
  Random random(seed);
  evaluate::Sample sample;
  while (sample.rows.size() < row_count) {
    uint32_t first_id = 0;
    uint16_t field = 0;
    for (const uint32_t size : get_zipf_sizes()) {
      const auto rank = static_cast<uint32_t>(std::pow(size + 1.0, random.uniform(0, 1)));
      sample.rows.add_entry(field++, first_id + std::min(rank, size) - 1, 1);
      if (ids == format::IdSpace::Global) first_id += size;
    }
    sample.rows.end_row();
  }
  return sample;
}

double measure_mean_drift(const model::FloatModel& model, const serialize::Image& image,
                          const model::RowBatch& rows) {
  const inference::LoadedModel loaded(image, "model");
  const std::vector<float> scores =
      inference::BatchScorer(loaded).score(rows, inference::Output::kPrediction);
  double sum = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    sum += std::abs(scores[i] - model::compute_reference_prediction(
                                    model, model::compute_reference_raw(model, rows[i])));
  }
  return sum / static_cast<double>(rows.size());
}

// On rows that no conversion has seen.
double measure_test_drift(const model::FloatModel& model, const convert::Conversion& conversion) {
  return measure_mean_drift(model, conversion.image,
                            make_zipf_sample(model.id_space, 1500, 2).rows);
}

convert::Conversion convert_with_zipf_rows(const model::FloatModel& model, const Flags& flags,
                                           size_t row_count = 3000) {
  return convert::convert(model, parse_convert_options(flags),
                          make_zipf_sample(model.id_space, row_count, 1));
}

std::vector<model::FloatModel> make_zipf_models() {
  Random random(1);
  return {make_random_fm(get_zipf_sizes(), 16, format::IdSpace::Global, random),
          make_random_fm(get_zipf_sizes(), 16, format::IdSpace::PerField, random),
          make_random_ffm(get_zipf_sizes(), 4, format::IdSpace::Global, random),
          make_random_ffm(get_zipf_sizes(), 4, format::IdSpace::PerField, random),
          make_random_deepfm(get_zipf_sizes(), 16, {16}, random)};
}

TEST_CASE("score gradients match finite differences of the reference scorer") {
  Random random(3);
  const FieldSizes sizes = {50, 60, 70};
  std::vector models = {make_random_fm(sizes, 5, format::IdSpace::Global, random),
                        make_random_ffm(sizes, 3, format::IdSpace::Global, random),
                        make_random_ffm(sizes, 4, format::IdSpace::PerField, random),
                        make_random_deepfm(sizes, 4, {8, 4}, random)};
  models[0].linear_norm_power = 1;
  models[0].pair_norm_power = 4;
  models[0].pair_scale = 4;
  for (model::FloatModel& model : models) {
    REQUIRE(quantize::has_score_gradients(model));
    const model::RowBatch rows = generate_edge_case_rows(model, 12, 5, random);
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto gradients = quantize::GradientEvaluator(model).compute_gradients(rows[i]);
      const double raw = model::compute_reference_raw(model, rows[i]);
      CHECK(gradients.raw_score == doctest::Approx(raw).epsilon(1e-5));
      // Moves all factors in one random direction.
      model::FloatModel moved = model;
      for (const model::Field& field : model.fields) {
        for (float& factor : moved.tables[*field.factors].values) factor += random.normal(1e-5F);
      }
      double change = 0;
      for (const quantize::EntryGradient& entry : gradients.entries) {
        for (size_t d = 0; d < entry.factors.size(); ++d) {
          change += entry.linear * entry.factors[d] * std::sqrt(model.pair_scale) *
                    (moved.tables[entry.table].row(entry.table_row)[d] -
                     model.tables[entry.table].row(entry.table_row)[d]);
        }
      }
      CHECK(1e5 * change ==
            doctest::Approx(1e5 * (model::compute_reference_raw(moved, rows[i]) - raw))
                .epsilon(0.01));
    }
  }
}

TEST_CASE("calibration reduces the drift of a uniform precision on new rows") {
  const std::vector<model::FloatModel> models = make_zipf_models();
  double ratio_sum = 0;
  for (model::FloatModel model : {models[0], models[3]}) {
    // As in a trained model, the vectors have a common direction.
    for (const model::Field& field : model.fields) {
      std::vector<float>& factors = model.tables[*field.factors].values;
      for (size_t i = 0; i < factors.size(); ++i) factors[i] += i % 4 == 0 ? 0.15F : 0;
    }
    for (const char* precision : {"int8", "int4"}) {
      const Flags flags = {{"precision", precision}};
      const convert::Conversion calibrated = convert_with_zipf_rows(model, flags, 8000);
      const convert::Conversion plain = convert_with_zipf_rows(model, flags, 100);
      CHECK(calibrated.image.size == plain.image.size);
      const double ratio = measure_test_drift(model, calibrated) / measure_test_drift(model, plain);
      CHECK(ratio < 1);
      ratio_sum += ratio;
    }
  }
  CHECK(ratio_sum / 4 < 0.9);
}

TEST_CASE("with global ids, a rare id takes the mean gradient of its position in the rows") {
  Random random(1);
  model::FloatModel model = make_random_fm({20, 20}, 2, format::IdSpace::Global, random);
  const uint32_t table = model.fields[0].factors.value_or(0);
  for (uint32_t id = 0; id < 40; ++id) {
    model.tables[table].row(id)[0] = id < 20 ? 1 : 0;
    model.tables[table].row(id)[1] = id < 20 ? 0 : 1;
  }
  model::RowBatch rows;
  for (uint32_t id = 0; id < 20; ++id) {
    rows.add_entry(0, id, 1);
    rows.add_entry(0, 20 + id, 1);
    rows.end_row();
  }
  const quantize::Calibration calibration(model, rows);
  for (const uint32_t id : {7, 27}) {
    const float* const gradient = calibration.get_statistics(table, id).mean_gradient;
    CHECK(gradient[0] == doctest::Approx(id < 20 ? 0 : 1));
    CHECK(gradient[1] == doctest::Approx(id < 20 ? 1 : 0));
  }
}

TEST_CASE("drift is reported on the rows that did not calibrate the quantizer") {
  const model::FloatModel model = make_zipf_models()[0];
  const convert::Conversion conversion = convert_with_zipf_rows(model, {{"max-size", "12KB"}});
  const evaluate::Sample all = make_zipf_sample(model.id_space, 3000, 1);
  evaluate::Sample held_out = all;
  const model::RowBatch calibration_rows = held_out.split_off_rows();
  CHECK(calibration_rows.size() + conversion.row_count == 3000);
  const double drift = conversion.chosen().drift.mean;
  CHECK(drift / measure_mean_drift(model, conversion.image, held_out.rows) ==
        doctest::Approx(1).epsilon(0.001));
  CHECK(measure_mean_drift(model, conversion.image, calibration_rows) < 0.9 * drift);
  const evaluate::DriftedRow& worst = conversion.distribution.worst_rows.front();
  CHECK(worst.before ==
        doctest::Approx(model::compute_reference_prediction(
            model, model::compute_reference_raw(model, all.rows[worst.row_number - 1]))));
}

TEST_CASE("within a size limit, mixed widths drift less than any precisions of whole tables") {
  for (const model::FloatModel& model : make_zipf_models()) {
    const uint64_t limit = convert_with_zipf_rows(model, {{"precision", "int4"}}).image.size + 2500;
    const std::pair<std::string, std::string> max_size{"max-size", std::to_string(limit)};
    const convert::Conversion mixed = convert_with_zipf_rows(model, {max_size});
    const convert::Conversion plain =
        convert_with_zipf_rows(model, {max_size, {"mixed-widths", "false"}});
    CHECK(mixed.chosen().name.starts_with("mixed"));
    CHECK(plain.chosen().plan.row_widths.empty());
    CHECK(mixed.image.size <= limit);
    CHECK(mixed.image.size > limit - 256);
    CHECK(measure_test_drift(model, mixed) < 0.8 * measure_test_drift(model, plain));
  }
}

TEST_CASE("a drift limit selects mixed widths, with more bits for frequent rows") {
  const model::FloatModel model = make_zipf_models()[1];
  const convert::Conversion conversion = convert_with_zipf_rows(model, {{"max-drift", "0.01,1"}});
  CHECK(conversion.image.size <
        convert_with_zipf_rows(model, {{"max-drift", "0.01,1"}, {"mixed-widths", "false"}})
            .image.size);
  CHECK(measure_test_drift(model, conversion) == doctest::Approx(0.01).epsilon(0.2).scale(0));
  const std::vector<uint8_t>& codes =
      conversion.chosen().plan.row_widths.at(model.fields[1].factors.value_or(0));
  CHECK(codes.front() > codes.back());

  const auto contents =
      nlohmann::json::parse(report::format_conversion_json(conversion))["model"]["contents"];
  uint64_t byte_count = 900 + 4 * 57;  // the directory and the bases
  for (const uint8_t code : codes) byte_count += 2 + (code == 0 ? 0 : 2 << code);
  CHECK(contents[1]["precision"] == "mixed");
  CHECK(contents[1]["bytes"] == byte_count);
}

TEST_CASE("stored row counts replace --rows") {
  for (model::FloatModel model : make_zipf_models()) {
    const Flags flags = {{"max-size", model.mlp.layers.empty() ? "13KB" : "16KB"}};
    CHECK_THROWS_ERROR(convert::convert(model, parse_convert_options(flags)), "too large");
    const model::RowBatch rows = make_zipf_sample(model.id_space, 1500, 3).rows;
    std::vector<std::vector<float>>& counts = model.training_statistics.row_counts;
    for (const model::Field& field : model.fields) counts.emplace_back(field.size);
    for (size_t i = 0; i < rows.ids.size(); ++i)
      ++counts[rows.fields[i] % counts.size()][rows.ids[i]];
    model.training_statistics.mean_row_length = 4;

    const model::FloatModel stored = serialize::unpack(serialize::pack(model, {}));
    REQUIRE(stored.training_statistics.row_counts.size() == counts.size());
    CHECK(std::ranges::equal(stored.training_statistics.row_counts[0], counts[0],
                             [](float a, float b) { return std::abs(a - b) <= 0.045F * b; }));
    const convert::Conversion conversion = convert::convert(stored, parse_convert_options(flags));
    CHECK(conversion.is_estimate());
    // The counts of an FFM's global ids give no mean gradients.
    const bool is_corrected = !model::draw_rows_by_counts(stored, 1, 1).empty();
    CHECK(is_corrected == (model.ffm_fields == 0 || model.id_space == format::IdSpace::PerField));
    CHECK(measure_test_drift(model, conversion) <
          (is_corrected ? 1.3 : 2) *
              measure_test_drift(model, convert_with_zipf_rows(model, flags)));
    CHECK(serialize::unpack(conversion.image).training_statistics.row_counts.empty());
  }
}

}  // namespace
}  // namespace edgefm::testing
