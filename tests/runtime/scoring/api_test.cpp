#include <limits>

#include "edgefm/edgefm.hpp"
#include "kernel_tester.h"

namespace edgefm::testing {

TEST_CASE("a non-finite value is an error in any entry") {
  Random random(30);
  const FieldSizes sizes = {6, 5, 4};
  model::FloatModel normalized = make_random_fm(sizes, 4, format::IdSpace::Global, random);
  normalized.pair_norm_power = 2;
  const model::FloatModel models[] = {make_random_fm(sizes, 0, format::IdSpace::Global, random),
                                      make_random_fm(sizes, 4, format::IdSpace::PerField, random),
                                      normalized,
                                      make_random_ffm(sizes, 4, format::IdSpace::Global, random),
                                      make_random_mixed_model(4, format::Activation::Relu, random)};
  for (const model::FloatModel& model : models) {
    model::RowBatch rows = generate_edge_case_rows(model, 12, 14, random);
    rows.add_row(generate_one_hot_rows(sizes, model.id_space, 1, random)[0]);
    for (const inference::LoadedModel& isa_model :
         load_on_every_path(serialize::pack(model, {format::Precision::Int8}))) {
      for (size_t row = 0, entry = 0; entry < rows.values.size(); ++entry) {
        while (rows.ends[row] <= entry) ++row;
        const float bad = entry % 2 == 0 ? std::numeric_limits<float>::quiet_NaN()
                                         : -std::numeric_limits<float>::infinity();
        const float kept = std::exchange(rows.values[entry], bad);
        float score = 7;
        REQUIRE(try_score_raw(isa_model, rows[row], &score) == EDGEFM_ERROR_NOT_FINITE);
        REQUIRE(score == 7);
        if (entry % 16 == 0)
          REQUIRE_THROWS_AS(inference::BatchScorer(isa_model).score(rows, inference::Output::kRaw),
                            inference::RowError);
        rows.values[entry] = kept;
      }
    }
  }
}

TEST_CASE("values too large to score are an error, not a wrong score") {
  Random random(31);
  const uint32_t ids[] = {0, 1};
  const float values[] = {3e38F, -3e38F};
  model::FloatModel deep = make_random_deepfm({40, 40}, 8, {16, 16}, random);
  for (model::Field& field : deep.fields) field.fm_group = field.linear = {};
  for (model::Matrix& table : deep.tables) {
    for (float& weight : table.values) weight *= 100;
  }
  for (const model::FloatModel& model :
       {make_random_fm({2, 2}, 4, format::IdSpace::Global, random), deep}) {
    for (const format::Precision precision : {format::Precision::F32, format::Precision::Int8}) {
      for (const inference::LoadedModel& isa_model :
           load_on_every_path(serialize::pack(model, {precision}))) {
        float score = 0;
        CHECK(try_score_raw(isa_model, {ids, values, nullptr, 2}, &score) == EDGEFM_ERROR_OVERFLOW);
      }
    }
  }
}

TEST_CASE("scoring checks its arguments") {
  Random random(32);
  const inference::LoadedModel model(
      serialize::pack(make_random_deepfm({6, 5, 4}, 4, {8}, random), {}), "model");
  const size_t size = edgefm_scratch_size(model.get());
  AlignedBytes scratch(size + 4);
  const uint32_t ids[] = {1, 2, 3};
  float score = 0;
  const auto status = [&](const edgefm_row& row, void* memory, size_t memory_size) {
    return edgefm_score(model.get(), &row, memory, memory_size, &score);
  };
  CHECK(status(one_hot(ids), scratch.data(), size) == EDGEFM_OK);
  CHECK(status(one_hot(ids), scratch.data(), size - 1) == EDGEFM_ERROR_SCRATCH_TOO_SMALL);
  CHECK(status(one_hot(ids), scratch.data() + 4, size) == EDGEFM_ERROR_MISALIGNED);
  CHECK(status(one_hot(ids), nullptr, size) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(status({nullptr, nullptr, nullptr, 3}, scratch.data(), size) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(status({ids, nullptr, nullptr, 2}, scratch.data(), size) == EDGEFM_ERROR_FIELD_COUNT);
  const edgefm_row row = one_hot(ids);
  CHECK(edgefm_score_batch(model.get(), &row, 1, scratch.data(), size, &score) ==
        EDGEFM_ERROR_SCRATCH_TOO_SMALL);
}

TEST_CASE("the C++ wrapper, unknown ids and a model's description") {
  Random random(33);
  const model::FloatModel original =
      make_random_fm({6, 5, 4}, 4, format::IdSpace::PerField, random);
  const serialize::Image image = serialize::pack(original, {});
  Model model;
  CHECK(model.info().status.code() == EDGEFM_ERROR_NOT_OPEN);
  REQUIRE(model.open(image.data(), image.size).ok());
  const edgefm_info info = model.info().value;
  CHECK(info.kind == EDGEFM_KIND_FM);
  CHECK(info.id_space == EDGEFM_IDS_PER_FIELD);
  CHECK(info.feature_count == 15);
  CHECK(info.parts == (EDGEFM_PART_FM | EDGEFM_PART_F32));
  CHECK(model.find_field("f2").value == 2);
  CHECK(model.find_field("f").status.code() == EDGEFM_ERROR_UNKNOWN_FIELD);
  CHECK(model.field(1).value.size == 5);
  CHECK(model.scratch_size() == 0);
  CHECK(model.set_path(EDGEFM_PATH_HELIUM).code() == EDGEFM_ERROR_PATH_UNAVAILABLE);

  // Id 5 is past its field, and must not read the next field's row.
  const uint32_t ids[] = {1, 5, 3};
  const edgefm_row row = one_hot(ids);
  FixedScratch<0> scratch;
  CHECK(model.score_raw(row, scratch).value ==
        doctest::Approx(model::compute_reference_raw(original, row)));
  CHECK(model.count_unknown(row).value == 1);
  REQUIRE(model.refuse_unknown(true).ok());
  CHECK(model.score(row).status.code() == EDGEFM_ERROR_UNKNOWN_ID);
  float prediction = 0;
  CHECK(model.score_batch(&row, 1, &prediction).code() == EDGEFM_ERROR_UNKNOWN_ID);
}

TEST_CASE("a status names the part that is missing") {
  CHECK(std::string(edgefm_status_text(EDGEFM_ERROR_NEEDS_INT4)).find("'int4'") !=
        std::string::npos);
  CHECK(std::string(edgefm_part_name(EDGEFM_PART_CATALOGUE)) == "catalogue");
  CHECK(edgefm_part_name(EDGEFM_PART_FM | EDGEFM_PART_FFM) == nullptr);
}

}  // namespace edgefm::testing
