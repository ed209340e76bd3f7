#include <limits>

#include "kernel_tester.h"

namespace edgefm::testing {
namespace {

bool are_images_equal(const serialize::Image& a, const serialize::Image& b) {
  return a.size == b.size && std::memcmp(a.data(), b.data(), a.size) == 0;
}

}  // namespace

TEST_CASE("packing is deterministic, and f32 is lossless") {
  Random random(40);
  for (const model::FloatModel& model :
       {make_random_fm({9, 4}, 5, format::IdSpace::Global, random),
        make_random_ffm({9, 4, 3}, 6, format::IdSpace::PerField, random),
        make_random_mixed_model(7, format::Activation::Dice, random)}) {
    const serialize::Image f32 = serialize::pack(model, {});
    CHECK(are_images_equal(serialize::pack(serialize::unpack(f32), {}), f32));
    for (const format::Precision precision : kAllPrecisions)
      CHECK(are_images_equal(serialize::pack(serialize::unpack(f32), {precision}),
                             serialize::pack(model, {precision})));
  }
}

TEST_CASE("quantized weights with float scales stay within half a step of the originals") {
  Random random(41);
  const model::FloatModel model = make_random_fm({200}, 13, format::IdSpace::Global, random);
  const model::Matrix& factors = model.tables[*model.fields[0].factors];
  // int4 may clip its peak, from as far out as level 10.
  const std::pair<format::Precision, double> max_relative_errors[] = {
      {format::Precision::F16, 0x1p-11},
      {format::Precision::Int8, 0.505 / 127},
      {format::Precision::Int4, 0.3}};
  for (const auto& [precision, share] : max_relative_errors) {
    const model::FloatModel stored =
        serialize::unpack(serialize::pack(model, make_float_scale_plan(precision)));
    double error = 0;
    double energy = 0;
    for (uint32_t id = 0; id < factors.rows; ++id) {
      const auto [low, high] = std::minmax_element(factors.row(id), factors.row(id + 1));
      for (uint32_t d = 0; d < factors.cols; ++d) {
        const double difference =
            stored.tables[*stored.fields[0].factors].row(id)[d] - factors.row(id)[d];
        REQUIRE(std::abs(difference) <= share * std::max(-*low, *high));
        error += difference * difference;
        energy += factors.row(id)[d] * factors.row(id)[d];
      }
      REQUIRE(std::abs(*stored.tables[*stored.fields[0].linear].row(id) -
                       *model.tables[*model.fields[0].linear].row(id)) < 2e-4);
    }
    // Fifteen levels up to the peak would leave about 0.0062.
    CHECK(error / energy < 0.0045);
  }
}

TEST_CASE("a k = 16 FM stays within its size ratio to float32") {
  Random random(42);
  for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
    const model::FloatModel model = make_random_fm(get_small_field_sizes(), 16, ids, random);
    const auto share = [&](format::Precision precision) {
      return static_cast<double>(serialize::pack(model, {precision}).size) /
             static_cast<double>(4 * model::count_weights(model));
    };
    CHECK(share(format::Precision::F16) <= 0.54);
    CHECK(share(format::Precision::Int8) <= 0.33);
    CHECK(share(format::Precision::Int4) <= 0.21);
  }
}

TEST_CASE("an invalid model is rejected with a specific message") {
  Random random(43);
  const model::FloatModel valid_model = make_random_deepfm({4, 3}, 2, {3}, random);
  const auto get_error_message = [&](const auto& corrupt) -> std::string {
    model::FloatModel model = valid_model;
    corrupt(model);
    try {
      serialize::pack(model, {});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  CHECK(get_error_message([](model::FloatModel& m) {
          m.tables[1].values[5] = std::numeric_limits<float>::infinity();
        }) == "weight 5 of table 1 is inf: training may have diverged");
  CHECK(get_error_message([](model::FloatModel& m) { m.fields[1].name = "f0"; }) ==
        "two fields are named 'f0'");
  CHECK(get_error_message([](model::FloatModel& m) { m.mlp.inputs.pop_back(); }) ==
        "the arrays of layer 0 do not fit its 2 inputs and 3 units");
  CHECK(get_error_message([](model::FloatModel& m) { m.fields[0].unknown_id = 4; }) ==
        "the unknown or padding id of field 'f0' is past its 4 ids");
}

}  // namespace edgefm::testing
