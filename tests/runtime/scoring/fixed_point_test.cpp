// Fixed-point embedding rows: when the converter chooses them, and their integer sums.
#include <numeric>

#include "kernel_tester.h"
#include "quantize/quantize_row.h"

namespace edgefm::testing {
namespace {

using format::Precision;
using Values = quantize::InputProfile::Values;

const format::FixedPointUnits& get_units(const serialize::Image& image) {
  const format::Model& root = get_root(image);
  return format::get_fixed_point_units(root.weights()->data(), root.fields()->Get(0)->rows());
}

double measure_mean_error(const model::FloatModel& model, const serialize::Image& image,
                          const model::RowBatch& rows) {
  const inference::LoadedModel loaded(image, "model");
  const std::vector<float> scores =
      inference::BatchScorer(loaded).score(rows, inference::Output::kRaw);
  double total = 0;
  for (size_t i = 0; i < rows.size(); ++i)
    total += std::abs(scores[i] - model::compute_reference_raw(model, rows[i]));
  return total / static_cast<double>(rows.size());
}

}  // namespace

TEST_CASE("a worked example of fixed-point rows") {
  // With rows of 2 entries the largest multiplier is 127, so the unit is 1 / 4096.
  model::Matrix factors(2, 2);
  factors.values = {127 * 127 / 4096.0F, -127 / 4096.0F, 127 * 64 / 4096.0F, 3 * 64 / 4096.0F};
  model::FloatModel model = model::make_global_model({}, factors);
  model.link = format::Link::Logistic;
  const serialize::Image image =
      serialize::pack(model, {.precision = Precision::Int8, .inputs = {Values::kOneHot, 2}});
  REQUIRE(is_fixed_point(image));
  CHECK(get_units(image).factor == 1 / 4096.0F);
  CHECK(get_units(image).max_entry_count == 2);
  const format::Table& table = get_root(image).fields()->Get(0)->rows();
  const uint8_t* const second = get_root(image).weights()->data() + table.offset() + table.stride();
  CHECK(table.stride() == 8);
  CHECK(format::load_row_multiplier(second) == 64);
  CHECK(std::vector(second, second + 4) == std::vector<uint8_t>{127, 3, 0, 0});
  const uint32_t ids[] = {0, 1};
  const double expected = (127.0 * 127 * 127 * 64 - 127 * 3 * 64) / 4096 / 4096;
  for (const inference::LoadedModel& isa_model : load_on_every_path(image))
    CHECK(std::abs(score_raw(isa_model, {ids, nullptr, nullptr, 2}) - expected) < 3e-4);
}

TEST_CASE("fixed-point sums are exact at the 16-bit bound, and for longer rows") {
  Random random(50);
  for (const uint32_t k : {1, 3, 8, 13, 16, 21, 32, 47, 64, 70, 140}) {
    model::FloatModel model = make_random_fm({3}, k, format::IdSpace::Global, random);
    // Every factor is at the table's peak. Ids 0 and 1 are opposite, and id 2 alternates.
    model::Matrix& factors = model.tables[*model.fields[0].factors];
    for (uint32_t d = 0; d < k; ++d) {
      factors.row(0)[d] = 0.25F;
      factors.row(1)[d] = -0.25F;
      factors.row(2)[d] = d % 3 == 0 ? 0.25F : -0.25F;
    }
    for (const Precision precision : {Precision::Int8, Precision::Int4}) {
      CAPTURE(k);
      const serialize::PackPlan plan{.precision = precision, .inputs = {Values::kOneHot, 6}};
      const serialize::Image image = serialize::pack(model, plan);
      REQUIRE(is_fixed_point(image));
      const uint32_t limit = get_units(image).max_entry_count;
      REQUIRE(limit >= 6);
      model::RowBatch rows;
      for (const uint32_t count : {1U, limit, limit + 1, 3 * limit + 2}) {
        for (uint32_t id = 0; id < 3; ++id) {
          for (uint32_t i = 0; i < count; ++i) rows.add_entry(0, id, 1);
          rows.end_row();
        }
      }
      KernelTester(model).add(rows).check(plan);
    }
  }
}

TEST_CASE("more fields than one 16-bit sum holds") {
  Random random(51);
  const FieldSizes sizes(300, 3);
  const model::FloatModel model = make_random_fm(sizes, 6, format::IdSpace::PerField, random);
  const serialize::Image image = serialize::pack(model, {Precision::Int8});
  REQUIRE(is_fixed_point(image));
  REQUIRE(get_units(image).max_entry_count < sizes.size());
  KernelTester(model)
      .add(generate_one_hot_rows(sizes, model.id_space, 3, random))
      .check({Precision::Int8}, 1e-4);
}

TEST_CASE("fixed-point rows add at most a quarter to the error of float scales") {
  Random random(52);
  const FieldSizes sizes = {300, 500, 40, 90, 60, 200};
  for (const model::FloatModel& model :
       {make_random_fm(sizes, 16, format::IdSpace::Global, random),
        make_random_fm(sizes, 5, format::IdSpace::PerField, random),
        make_random_ffm(sizes, 4, format::IdSpace::PerField, random),
        make_random_deepfm(sizes, 8, {32, 16}, random)}) {
    const model::RowBatch rows = generate_one_hot_rows(sizes, model.id_space, 1000, random);
    const serialize::Image image = serialize::pack(model, {Precision::Int8});
    REQUIRE(is_fixed_point(image));
    CHECK(measure_mean_error(model, image, rows) <=
          1.25 * measure_mean_error(
                     model, serialize::pack(model, make_float_scale_plan(Precision::Int8)), rows));
  }
}

TEST_CASE("tables keep float scales where fixed-point rows would lose accuracy") {
  Random random(53);
  const auto is_fixed_after = [&](format::IdSpace ids, Values values, const auto& change) {
    model::FloatModel model = make_random_fm({100, 100}, 8, ids, random);
    change(model.tables[*model.fields[0].factors], model.tables[*model.fields[0].linear]);
    return is_fixed_point(
        serialize::pack(model, {.precision = Precision::Int8, .inputs = {values, 0}}));
  };
  const auto keep = [](model::Matrix&, model::Matrix&) {};
  const auto shrink_one_row = [](model::Matrix& factors, model::Matrix&) {
    for (uint32_t d = 0; d < factors.cols; ++d) factors.row(7)[d] *= 1e-5F;
  };
  const auto shrink_other_rows = [](model::Matrix& factors, model::Matrix&) {
    for (size_t i = factors.cols; i < factors.values.size(); ++i) factors.values[i] *= 1e-3F;
  };
  const auto enlarge_one_weight = [](model::Matrix&, model::Matrix& linear) {
    linear.values[3] = 1e4F;
  };
  CHECK(is_fixed_after(format::IdSpace::Global, Values::kUnknown, keep));
  CHECK_FALSE(is_fixed_after(format::IdSpace::Global, Values::kReal, keep));
  // A tiny row may belong to a feature with large values.
  CHECK_FALSE(is_fixed_after(format::IdSpace::Global, Values::kUnknown, shrink_one_row));
  CHECK(is_fixed_after(format::IdSpace::Global, Values::kOneHot, shrink_one_row));
  CHECK_FALSE(is_fixed_after(format::IdSpace::Global, Values::kOneHot, shrink_other_rows));
  CHECK_FALSE(is_fixed_after(format::IdSpace::PerField, Values::kOneHot, enlarge_one_weight));
}

TEST_CASE("one-hot FFM rows in any order, with several entries in a field") {
  Random random(54);
  for (const auto& [field_count, k] : {std::pair{3U, 4U}, {10U, 4U}, {7U, 11U}, {18U, 2U}}) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      const model::FloatModel model = make_random_ffm(FieldSizes(field_count, 5), k, ids, random);
      REQUIRE(is_fixed_point(serialize::pack(model, {Precision::Int8})));
      model::RowBatch rows;
      for (uint32_t count = 1; count <= 2 * field_count + 2; ++count) {
        for (uint32_t i = 0; i < count; ++i) {
          const uint32_t field = random.below(field_count);
          rows.add_entry(static_cast<uint16_t>(field),
                         random.below(5) + (ids == format::IdSpace::Global ? 5 * field : 0), 1);
        }
        rows.end_row();
      }
      KernelTester(model).add(rows).check({Precision::Int8});
    }
  }
}

TEST_CASE("error feedback reduces the error in the direction that other vectors share") {
  constexpr uint32_t kFactorCount = 8;
  Random random(9);
  model::FloatModel model = make_random_fm({50, 50}, kFactorCount, format::IdSpace::Global, random);
  for (float& factor : model.tables[*model.fields[0].factors].values)
    factor = random.uniform(0.9F, 1.1F);
  const auto measure_error = [&](const quantize::ErrorFeedback& feedback) {
    Random level_random(10);
    float total = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<float> levels(kFactorCount);
      for (float& level : levels) level = level_random.uniform(-100, 100);
      const float exact_sum = std::reduce(levels.begin(), levels.end());
      constexpr float kScale[] = {1};
      levels = feedback.round_factors(levels, {-127, 127}, kScale).levels;
      CHECK(std::ranges::all_of(levels, [](float level) { return level == std::rint(level); }));
      total += std::abs(std::reduce(levels.begin(), levels.end()) - exact_sum);
    }
    return total;
  };
  const quantize::Calibration calibration(model);
  CHECK(measure_error(*calibration.get_statistics(0, 0).feedback) < 0.7F * measure_error({}));
}

TEST_CASE("a large multiplier does not clip a row's peak") {
  const format::Table table(0, 8, 4, 0, Precision::Int8, false, false, true);
  const float factors[] = {127000, -127000, 0, 0};
  alignas(4) uint8_t bytes[8] = {};
  quantize::quantize_fixed_point_row(table, {{1, 1, 1}, INT16_MAX}, factors, 0, bytes + 4, {});
  const float scale = format::load_row_multiplier(bytes + 4);
  CHECK(std::abs(scale * format::load_stored_factor(Precision::Int8, bytes + 4, 0) - factors[0]) <=
        scale / 2);
}

TEST_CASE("a row's scale is selected by its error after feedback") {
  // Only the sum of the two errors matters. Nearest rounding favors the scale 1, with errors of
  // 0.2 and 0.2, but those of the scale 0.8 are 0.4 and -0.4.
  const double moment[] = {1, 1, 1, 1};
  const float factors[] = {1.2F, 5.2F};
  const float scales[] = {1, 0.8F};
  CHECK(quantize::ErrorFeedback().round_factors(factors, {-127, 127}, scales).scale_index == 0);
  CHECK(quantize::ErrorFeedback(2, 1, moment)
            .round_factors(factors, {-127, 127}, scales)
            .scale_index == 1);
}

}  // namespace edgefm::testing
