// Inputs and weights are integers, and the head picks one unit, so that the score is that unit's
// integer dot product.
#include "emulated_vnni.h"
#include "kernel_tester.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kTestedUnits = 19;
constexpr uint32_t kTestedIds = 5;  // a whole tile, and one more row

// One field of integers up to `top`, which every row reaches and row 0 is full of.
model::FloatModel make_integer_model(uint32_t inputs, uint32_t top,
                                     const std::vector<uint32_t>& hidden,
                                     format::Activation activation, Random& random) {
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  model.fields.resize(1);
  model.fields[0].size = inputs + kTestedIds;  // too many to become a table
  model::Matrix table(model.fields[0].size, inputs);
  for (size_t i = 0; i < size_t{kTestedIds} * inputs; ++i) {
    table.values[i] =
        static_cast<float>(i < inputs || i % inputs == 0 ? top : random.below(top + 1));
  }
  model.fields[0].factors = model.add_table(table);
  add_random_mlp(model, {0}, hidden, activation, random);
  for (model::Layer& layer : model.mlp.layers) layer.bias.assign(layer.bias.size(), 0);
  return model;
}

void check_units(model::FloatModel& model, double tolerance) {
  const uint32_t ids[kTestedIds] = {0, 1, 2, 3, 4};
  std::vector<edgefm_row> rows;
  for (const uint32_t& id : ids) rows.push_back({&id, nullptr, nullptr, 1});
  for (const uint32_t unit : {0, 1, 2, 7, 12, 15, 18}) {
    CAPTURE(unit);
    model::Matrix& head = model.mlp.layers.back().weights = model::Matrix(1, kTestedUnits);
    head.values[unit] = 1;
    const serialize::Image image =
        serialize::pack(model, {format::Precision::F32, {}, format::Precision::Int8});
    const model::FloatModel stored = serialize::unpack(image);
    std::vector<inference::LoadedModel> isa_models = load_on_every_path(image);
    if (auto emulated = load_on_emulated_vnni(image)) isa_models.push_back(*emulated);
    for (uint32_t i = 0; i < kTestedIds; ++i) {
      const float portable = score_raw(isa_models[0], rows[i]);
      REQUIRE(std::abs(portable - model::compute_reference_raw(stored, rows[i])) <= tolerance);
      for (const inference::LoadedModel& isa_model : isa_models) {
        float batch[kTestedIds];
        inference::BatchScorer(isa_model).score(rows.data(), kTestedIds, inference::Output::kRaw,
                                                batch);
        REQUIRE(batch[i] == portable);
        REQUIRE(score_raw(isa_model, rows[i]) == portable);
      }
    }
  }
}

}  // namespace

TEST_CASE("integer layers agree exactly on every instruction set, up to the largest sums") {
  Random random(15);
  for (const uint32_t inputs : {4, 15, 16, 17, 48, 250}) {
    CAPTURE(inputs);
    model::FloatModel model =
        make_integer_model(inputs, 255, {kTestedUnits}, format::Activation::Identity, random);
    for (uint32_t unit = 0; unit < kTestedUnits; ++unit) {
      const float sign = unit % 2 == 0 ? 1 : -1;
      for (uint32_t i = 0; i < inputs; ++i) {
        const auto half = static_cast<float>(i % 2 == 0 ? 64 : 63);
        model.mlp.layers[0].weights.row(unit)[i] =
            sign * (unit < 2 || i < 2 ? half : static_cast<float>(random.below(127)) - 63);
      }
    }
    check_units(model, 0);
  }
}

TEST_CASE(
    "layers that follow a ReLU agree exactly on every instruction set, up to the largest sums") {
  Random random(16);
  for (const uint32_t inputs : {20, 65, 150}) {
    CAPTURE(inputs);
    model::FloatModel model = make_integer_model(inputs + 1, 127, {inputs, kTestedUnits},
                                                 format::Activation::Relu, random);
    // The first layer passes on all inputs but the last, which only makes its step 1.
    model::Matrix& table = model.tables[0];
    for (uint32_t id = 0; id < kTestedIds; ++id) table.row(id)[inputs] = 255;
    model::Matrix& first = model.mlp.layers[0].weights = model::Matrix(inputs, inputs + 1);
    for (uint32_t i = 0; i < inputs; ++i) first.row(i)[i] = 127;
    model::Layer& second = model.mlp.layers[1];
    second.activation = format::Activation::Identity;
    // Weights of one sign and of like size give the largest sums.
    for (uint32_t unit = 0; unit < kTestedUnits; ++unit) {
      const float sign = unit % 2 == 0 ? 1 : -1;
      for (uint32_t i = 0; i < inputs; ++i)
        second.weights.row(unit)[i] = sign * random.uniform(unit < 8 ? 30 : -31, 31) / 127;
    }
    check_units(model, 0.25);
  }
}

}  // namespace edgefm::testing
