#include "kernel_tester.h"

namespace edgefm::testing {
namespace {

// Int8 layers round their inputs, which the oracle does not.
constexpr double kQuantizedInputTolerance = 0.04;

void check_deep(const KernelTester& tester) {
  tester.check({format::Precision::F32});
  tester.check({format::Precision::F16});
  tester.check({format::Precision::Int4, {}, format::Precision::F32});
  tester.check({format::Precision::Int8}, kQuantizedInputTolerance);
  tester.check(make_float_scale_plan(format::Precision::Int8), kQuantizedInputTolerance);
}

}  // namespace

TEST_CASE("DeepFM kernels match the oracle for every layer shape") {
  Random random(11);
  const FieldSizes sizes = {30, 50, 2, 3, 25};
  const std::pair<uint32_t, std::vector<uint32_t>> shapes[] = {
      {1, {1}},          {3, {}},    {4, {15, 17}},  {8, {32, 16}},
      {10, {33, 70, 5}}, {16, {64}}, {7, {250, 20}}, {17, {7, 48, 49, 3}}};
  for (const auto& shape : shapes) {
    CAPTURE(shape.first);
    check_deep(make_tester_with_all_rows(
        make_random_deepfm(sizes, shape.first, shape.second, random), sizes, random));
  }
}

TEST_CASE("an MLP whose fields are all small enough to become tables") {
  Random random(12);
  check_deep(
      make_tester_with_all_rows(make_random_deepfm({2, 3}, 8, {20, 4}, random), {2, 3}, random));
}

TEST_CASE("lists, dense fields, shared tables, groups and every activation") {
  Random random(13);
  for (uint32_t activation = 0; activation <= static_cast<uint32_t>(format::Activation::LayerDice);
       ++activation) {
    CAPTURE(activation);
    model::FloatModel model = make_random_mixed_model(
        3 + 2 * activation, static_cast<format::Activation>(activation), random);
    FieldSizes sizes;
    for (const model::Field& field : model.fields) sizes.push_back(field.size);
    check_deep(make_tester_with_all_rows(model, sizes, random));
    model.mlp = {};
    make_tester_with_all_rows(model, sizes, random).check_every_precision();
  }
}

TEST_CASE("an unscaled dense input does not degrade int8 accuracy") {
  Random random(14);
  const FieldSizes sizes = {30, 50, 1};
  model::FloatModel model = make_random_deepfm(sizes, 8, {32, 16}, random);
  model.fields[2].kind = format::FieldKind::Dense;
  for (const uint32_t table : {*model.fields[2].factors, *model.fields[2].linear}) {
    for (float& weight : model.tables[table].values) weight *= 1e-6F;
  }
  model::RowBatch rows = generate_one_hot_rows(sizes, format::IdSpace::PerField, 20, random);
  for (size_t i = 2; i < rows.values.size(); i += 3) rows.values[i] = random.uniform(0, 1e6F);
  for (const inference::LoadedModel& isa_model :
       load_on_every_path(serialize::pack(model, {format::Precision::Int8}))) {
    for (size_t i = 0; i < rows.size(); ++i) {
      CHECK(std::abs(score_raw(isa_model, rows[i]) - model::compute_reference_raw(model, rows[i])) <
            0.1);
    }
  }
}

}  // namespace edgefm::testing
