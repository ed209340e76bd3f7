// Tables whose rows each have their own bit width.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernel_tester.h"
#include "support/mixed_plan.h"
#include "table_rows.h"

namespace edgefm::testing {
namespace {

constexpr format::IdSpace kBothIdSpaces[] = {format::IdSpace::Global, format::IdSpace::PerField};

void check_mixed_model(const model::FloatModel& model, const FieldSizes& sizes, Random& random,
                       double tolerance = 2e-5) {
  make_tester_with_all_rows(model, sizes, random)
      .add(generate_one_hot_rows(sizes, model.id_space, 12, random))
      .check(make_mixed_plan(model), tolerance);
}

std::string get_row_kernel_name(const model::FloatModel& model) {
  const inference::LoadedModel loaded(serialize::pack(model, make_mixed_plan(model)), "model");
  edgefm_kernel_info info{};
  REQUIRE(edgefm_get_kernels(loaded.get(), &info) == EDGEFM_OK);
  CHECK((loaded.info().parts & EDGEFM_PART_MIXED) != 0);
  return *info.fast_row != '\0' && !model.mlp.layers.empty() ? info.fast_row : info.row;
}

}  // namespace

TEST_CASE("a mixed-width row expands to the documented int8 row") {
  // The header 0x1234 has the multiplier 0x14. The factors have the bits 00, 01, 10, 11, 11, 10.
  alignas(4) const uint8_t two_bits[] = {0x34, 0x12, 0b00'10'11'00, 0b01'11'10'00};
  alignas(4) int8_t expanded[12];
  auto* const factors = reinterpret_cast<uint8_t*>(expanded + 4);
  format::expand_mixed_row(two_bits, format::kTwoBits, 6, factors);
  CHECK(format::load_row_multiplier(factors) == 0x14);
  CHECK(format::load_fixed_point_linear(factors) == 0x1234);
  CHECK(std::vector<int>(expanded + 4, expanded + 12) ==
        std::vector<int>{32, 96, -96, -32, -32, -96, 0, 0});

  alignas(4) const uint8_t four_bits[] = {0xE1, 0xFF, 0x08, 0x7F, 0, 0};
  format::expand_mixed_row(four_bits, format::kFourBits, 4, factors);
  CHECK(format::load_row_multiplier(factors) == 1);
  CHECK(format::load_fixed_point_linear(factors) == -31);
  CHECK(std::vector<int>(expanded + 4, expanded + 8) == std::vector<int>{8, 120, -120, -8});
}

TEST_CASE("each width stores a row within its rounding error") {
  Random random(1);
  const model::FloatModel model = make_random_fm({200}, 16, format::IdSpace::Global, random);
  const serialize::PackPlan plan = make_mixed_plan(model);
  const model::FloatModel stored = serialize::unpack(serialize::pack(model, plan));
  const auto& [table, codes] = *plan.row_widths.begin();
  double errors[format::kWidthCodeCount] = {};
  double squares[format::kWidthCodeCount] = {};
  for (uint32_t id = 0; id < 200; ++id) {
    for (uint32_t d = 0; d < 16; ++d) {
      const double factor = model.tables[table].row(id)[d];
      errors[codes[id]] +=
          std::pow(stored.tables[*stored.fields[0].factors].row(id)[d] - factor, 2);
      squares[codes[id]] += factor * factor;
    }
    CHECK(std::abs(*stored.tables[*stored.fields[0].linear].row(id) -
                   *model.tables[*model.fields[0].linear].row(id)) < 0.005);
  }
  CHECK(errors[format::kZeroBits] == squares[format::kZeroBits]);
  // An optimal uniform quantizer leaves 0.119 and 0.0115 of a normal variable's variance.
  CHECK(errors[format::kTwoBits] < 0.125 * squares[format::kTwoBits]);
  CHECK(errors[format::kFourBits] < 0.0115 * squares[format::kFourBits]);
  CHECK(errors[format::kEightBits] < 5e-5 * squares[format::kEightBits]);
}

TEST_CASE("a mixed-width FM matches the oracle") {
  Random random(2);
  for (const format::IdSpace ids : kBothIdSpaces) {
    for (const uint32_t k : {1, 6, 16, 21, 40, 64, 130}) {
      CAPTURE(k);
      const FieldSizes sizes = {37, 3, 5, 18};
      check_mixed_model(make_random_fm(sizes, k, ids, random), sizes, random);
    }
    // More entries than fit the 16-bit sums.
    const FieldSizes sizes(70, 2);
    check_mixed_model(make_random_fm(sizes, 12, ids, random), sizes, random);
  }
}

TEST_CASE("a mixed-width FFM matches the oracle") {
  Random random(3);
  for (const format::IdSpace ids : kBothIdSpaces) {
    for (const auto& [field_count, k] : {std::pair{3U, 4U}, {10, 4}, {16, 8}, {5, 12}, {19, 4}}) {
      CAPTURE(field_count);
      const FieldSizes sizes(field_count, 6);
      const model::FloatModel model = make_random_ffm(sizes, k, ids, random);
      check_mixed_model(model, sizes, random);
      // Too many entries to expand.
      KernelTester(model)
          .add(generate_edge_case_rows(model, 4, 5 * field_count, random))
          .check(make_mixed_plan(model));
    }
  }
}

TEST_CASE("a mixed-width DeepFM matches the oracle") {
  Random random(4);
  for (const uint32_t k : {5, 8, 20}) {
    CAPTURE(k);
    const FieldSizes sizes = {90, 2, 70, 80};
    check_mixed_model(make_random_deepfm(sizes, k, {24, 8}, random), sizes, random, 0.03);
  }
}

TEST_CASE("mixed-width tables may have id maps") {
  Random random(5);
  const FieldSizes sizes = {150, 4};
  for (model::FloatModel model : {make_random_fm(sizes, 8, format::IdSpace::Global, random),
                                  make_random_ffm(sizes, 4, format::IdSpace::PerField, random)}) {
    for (const auto& table : {model.fields[0].factors, model.fields[0].linear})
      std::fill(model.tables[*table].row(20), model.tables[*table].row(110), 0.25F);
    serialize::PackPlan plan = make_mixed_plan(model);
    plan.compact_ids = true;
    CHECK(get_root(serialize::pack(model, plan)).fields()->Get(0)->rows().id_map() != 0);
    make_tester_with_all_rows(model, sizes, random)
        .add(generate_one_hot_rows(sizes, model.id_space, 12, random))
        .check(plan);
  }
}

TEST_CASE("mixed-width models select their own kernels") {
  Random random(6);
  const FieldSizes sizes = {40, 50};
  CHECK(get_row_kernel_name(make_random_fm(sizes, 8, format::IdSpace::Global, random)) ==
        "fm_mixed");
  CHECK(get_row_kernel_name(make_random_ffm(sizes, 4, format::IdSpace::Global, random)) ==
        "ffm_mixed");
  CHECK(get_row_kernel_name(make_random_deepfm(sizes, 8, {16}, random)) == "deepfm_mixed");
  const model::FloatModel padded = make_random_ffm(sizes, 3, format::IdSpace::Global, random);
  CHECK_THROWS_WITH(serialize::pack(padded, make_mixed_plan(padded)),
                    doctest::Contains("cannot have mixed-width tables"));
}

TEST_CASE("open rejects a directory whose rows are misaligned or outside the weights") {
  Random random(7);
  const model::FloatModel model = make_random_fm({40}, 8, format::IdSpace::Global, random);
  const serialize::Image image = serialize::pack(model, make_mixed_plan(model));
  const format::Model& root = get_root(image);
  const ptrdiff_t directory =
      root.weights()->data() - image.data() + root.fields()->Get(0)->rows().offset();
  const auto open_after_adding = [&](ptrdiff_t offset, uint8_t increment) {
    AlignedBytes bytes(image.size);
    std::memcpy(bytes.data(), image.data(), image.size);
    bytes.data()[directory + offset] += increment;
    edgefm_model opened;
    return edgefm_open_verified(&opened, bytes.data(), bytes.size());
  };
  CHECK(open_after_adding(0, 0) == EDGEFM_OK);
  CHECK(open_after_adding(format::compute_base_offset(0), 1) == EDGEFM_ERROR_MALFORMED);
  CHECK(open_after_adding(format::compute_base_offset(16) + 3, 1) == EDGEFM_ERROR_MALFORMED);
  CHECK(open_after_adding(39, 1) == EDGEFM_ERROR_MALFORMED);
}

}  // namespace edgefm::testing
