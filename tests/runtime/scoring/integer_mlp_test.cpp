// The DeepFM that is scored in integers: skipped groups, dead units and extreme activations.
#include "emulated_vnni.h"
#include "kernel_tester.h"
#include "layer_layout.h"

namespace edgefm::testing {
namespace {

// Int8 layers round their inputs, which the oracle does not.
constexpr double kTolerance = 0.04;

FieldSizes get_sizes() { return {300, 2, 50, 3, 7, 400}; }

uint32_t get_live_unit_count(const serialize::Image& image, uint32_t layer) {
  const format::Model& root = get_root(image);
  return format::get_integer_layer(root.weights()->data(), *root.layers()->Get(layer))
      .live_unit_count;
}

// Checks one-hot rows against the unquantized model, and the instruction sets against each other.
void check_one_hot_rows(const model::FloatModel& model, const FieldSizes& sizes, Random& random) {
  const serialize::Image image = serialize::pack(model, {format::Precision::Int8});
  REQUIRE(is_fixed_point(image));
  const model::RowBatch rows = generate_one_hot_rows(sizes, format::IdSpace::PerField, 19, random);
  std::vector<inference::LoadedModel> isa_models = load_on_every_path(image);
  if (auto emulated = load_on_emulated_vnni(image)) isa_models.push_back(*emulated);
  for (const inference::LoadedModel& isa_model : isa_models) {
    const std::vector<float> batch =
        inference::BatchScorer(isa_model).score(rows, inference::Output::kRaw);
    for (size_t i = 0; i < rows.size(); ++i) {
      const model::ScoreParts parts = model::ReferenceRow(model, rows[i]).parts();
      const double size = 1 + std::abs(parts.linear) + std::abs(parts.pairs) + std::abs(parts.mlp);
      REQUIRE(std::abs(batch[i] - parts.raw()) <= kTolerance * size);
      REQUIRE(std::abs(batch[i] - score_raw(isa_models[0], rows[i])) <= 2e-5 * size);
      REQUIRE(batch[i] == score_raw(isa_model, rows[i]));
    }
  }
}

void add_to_biases(model::Layer& layer, float offset) {
  for (float& bias : layer.bias) bias += offset;
}

}  // namespace

TEST_CASE("integer layers of every shape and sparsity agree on every instruction set") {
  Random random(60);
  const std::pair<uint32_t, std::vector<uint32_t>> shapes[] = {
      {3, {5}}, {8, {32, 16}}, {10, {112, 200, 50}}, {16, {48, 48}}, {21, {70, 130, 3}}};
  for (const auto& [k, hidden] : shapes) {
    for (const float bias_offset : {0.0F, -0.25F}) {
      CAPTURE(hidden[0]);
      model::FloatModel model = make_random_deepfm(get_sizes(), k, hidden, random);
      for (model::Layer& layer : model.mlp.layers) add_to_biases(layer, bias_offset);
      check_one_hot_rows(model, get_sizes(), random);
    }
  }
}

TEST_CASE("integer layers keep their accuracy at extreme magnitudes") {
  Random random(61);
  const model::FloatModel original = make_random_deepfm(get_sizes(), 8, {40, 60, 20}, random);
  model::FloatModel model = original;
  SUBCASE("no unit of the first layer is active") { add_to_biases(model.mlp.layers[0], -100); }
  SUBCASE("a layer has no weights") { std::ranges::fill(model.mlp.layers[1].weights.values, 0.0F); }
  SUBCASE("all activations and biases are zero") {
    model = make_random_deepfm(get_sizes(), 8, std::vector<uint32_t>(20, 4), random);
    for (model::Layer& layer : model.mlp.layers) std::ranges::fill(layer.bias, 0.0F);
    add_to_biases(model.mlp.layers[0], -100);
  }
  SUBCASE("the biases are far larger than the products") {
    for (float& weight : model.mlp.layers[1].weights.values) weight *= 1e-7F;
  }
  SUBCASE("units differ in scale") {
    model::Layer& first = model.mlp.layers[0];
    for (uint32_t unit = 0; unit < first.weights.rows; ++unit) {
      const float gain = std::exp2(random.uniform(-4, 4));
      first.bias[unit] *= gain;
      for (uint32_t i = 0; i < first.weights.cols; ++i) first.weights.row(unit)[i] *= gain;
      model::Matrix& next = model.mlp.layers[1].weights;
      for (uint32_t row = 0; row < next.rows; ++row) next.row(row)[unit] /= gain;
    }
  }
  check_one_hot_rows(model, get_sizes(), random);
}

TEST_CASE("a DeepFM with more fields than one 16-bit sum holds") {
  Random random(62);
  const FieldSizes sizes(270, 4);
  check_one_hot_rows(make_random_deepfm(sizes, 2, {20}, random), sizes, random);
}

TEST_CASE("a first layer without inputs adds only table rows") {
  Random random(64);
  const FieldSizes sizes = {2, 3, 2};
  for (const std::vector<uint32_t>& hidden : {std::vector<uint32_t>{20}, {80, 10}}) {
    const model::FloatModel model = make_random_deepfm(sizes, 8, hidden, random);
    REQUIRE(
        get_root(serialize::pack(model, {format::Precision::Int8})).layers()->Get(0)->inputs() ==
        0);
    check_one_hot_rows(model, sizes, random);
  }
}

TEST_CASE("dead units are skipped only for the rows that they are proved dead for") {
  Random random(63);
  model::FloatModel model = make_random_deepfm(get_sizes(), 8, {96, 32}, random);
  const inference::LoadedModel unpruned(serialize::pack(model, {format::Precision::Int8}), "model");
  CHECK(get_live_unit_count(unpruned.image(), 0) == 96);
  for (uint32_t unit = 0; unit < 96; ++unit)
    model.mlp.layers[0].bias[unit] -= unit % 3 == 0 ? 0 : 8;
  const inference::LoadedModel pruned(serialize::pack(model, {format::Precision::Int8}), "model");
  CHECK(get_live_unit_count(pruned.image(), 0) == 32);
  check_one_hot_rows(model, get_sizes(), random);

  // Large values activate the dead units.
  model::RowBatch rows = generate_one_hot_rows(get_sizes(), format::IdSpace::PerField, 20, random);
  for (size_t i = 0; i < rows.values.size(); i += get_sizes().size()) rows.values[i] = 100;
  KernelTester(model).add(rows).check({format::Precision::Int8}, kTolerance);

  // A retrained model must fit the same firmware.
  CHECK(edgefm_scratch_size(pruned.get()) == edgefm_scratch_size(unpruned.get()));
  CHECK(edgefm_batch_scratch_size(pruned.get()) == edgefm_batch_scratch_size(unpruned.get()));
  CHECK(edgefm_context_size(pruned.get()) == edgefm_context_size(unpruned.get()));
  CHECK(pruned.info().parts == unpruned.info().parts);
}

}  // namespace edgefm::testing
