#include "kernel_tester.h"

namespace edgefm::testing {

TEST_CASE("a worked FM example") {
  model::Matrix linear(3, 1);
  linear.values = {0.5F, -1, 2};
  model::Matrix factors(3, 2);
  factors.values = {1, 2, 3, -1, 0.5F, 0.25F};
  model::FloatModel model = model::make_global_model(linear, factors);
  model.bias = 0.25F;
  const uint32_t ids[] = {0, 1, 2};
  const float values[] = {1, 2, -1};
  // Linear: 0.5 - 2 - 2. Pairs: 1 * 2, 1 * -1 and 1.25 * -2.
  CHECK(model::compute_reference_raw(model, {ids, values, nullptr, 3}) == -4.75);
  for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
    CHECK(score_raw(isa_model, {ids, values, nullptr, 3}) == -4.75F);
    CHECK(score_raw(isa_model, {nullptr, nullptr, nullptr, 0}) == 0.25F);
  }
}

TEST_CASE("FM kernels match the oracle for every k") {
  Random random(1);
  const FieldSizes sizes = {9, 40, 2, 3, 7};
  for (const uint32_t k :
       {0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 49, 63, 64, 65, 130}) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      CAPTURE(k);
      make_tester_with_all_rows(make_random_fm(sizes, k, ids, random), sizes, random)
          .check_every_precision();
    }
  }
}

TEST_CASE("normalization, pair scale, links and clamps") {
  Random random(2);
  const FieldSizes sizes = {9, 40, 2, 3};
  model::FloatModel fm = make_random_fm(sizes, 6, format::IdSpace::Global, random);
  fm.linear_norm_power = 1;
  fm.pair_norm_power = 4;
  fm.link = format::Link::Probit;
  make_tester_with_all_rows(fm, sizes, random).check_every_precision();
  model::FloatModel ffm = make_random_ffm(sizes, 3, format::IdSpace::Global, random);
  ffm.pair_norm_power = 2;
  ffm.pair_scale = 2;
  ffm.link = format::Link::Identity;
  ffm.clamp = model::Clamp{-0.25F, 0.5F};
  make_tester_with_all_rows(ffm, sizes, random).check_every_precision();

  const uint32_t ids[] = {1, 10, 49, 52};
  const float zeros[4] = {};
  for (const model::FloatModel* model : {&fm, &ffm}) {
    for (const inference::LoadedModel& isa_model :
         load_on_every_path(serialize::pack(*model, {format::Precision::Int8}))) {
      CHECK(score_raw(isa_model, {ids, zeros, nullptr, 4}) == model->bias);
    }
  }
}

TEST_CASE("links are accurate over their whole range") {
  Random random(3);
  for (const format::Link link : {format::Link::Logistic, format::Link::Probit}) {
    model::FloatModel model = make_random_fm({3}, 2, format::IdSpace::Global, random);
    model.link = link;
    for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
      for (int step = -1500; step <= 1500; ++step) {
        const float raw = std::abs(step) == 1500 ? static_cast<float>(step) * 1e35F
                                                 : static_cast<float>(step) * 0.0213F;
        float prediction = -1;
        REQUIRE(edgefm_predict_from_raw(isa_model.get(), raw, &prediction) == EDGEFM_OK);
        const double exact = model::compute_reference_prediction(model, raw);
        REQUIRE(std::abs(prediction - exact) <=
                (link == format::Link::Logistic ? 6e-7 * exact + 1e-30 : 4e-7));
      }
    }
  }
}

TEST_CASE("a long batch gives each row its own score, under every link") {
  Random random(13);
  const FieldSizes sizes = {9, 40, 2, 3};
  for (const auto random_model : {make_random_fm, make_random_ffm}) {
    for (const format::Link link :
         {format::Link::Logistic, format::Link::Probit, format::Link::Identity}) {
      model::FloatModel model = random_model(sizes, 8, format::IdSpace::Global, random);
      model.link = link;
      if (link == format::Link::Identity) model.clamp = model::Clamp{-0.25F, 0.5F};
      // Rows with this id lie beyond the table of the logistic function.
      model.tables[*model.fields[0].linear].values[9] = -40;
      KernelTester(model)
          .add(generate_one_hot_rows(sizes, format::IdSpace::Global, 37, random))
          .check({format::Precision::Int8});
    }
  }
}

TEST_CASE("rows of any length") {
  Random random(4);
  const model::FloatModel model = make_random_fm({3000}, 10, format::IdSpace::Global, random);
  KernelTester tester(model);
  tester.add(generate_edge_case_rows(model, 3, 5000, random));
  tester.check({format::Precision::F32}, 1e-3);
  tester.check({format::Precision::Int8}, 1e-2);
}

TEST_CASE("a table row's accuracy is independent of the other rows' magnitudes") {
  Random random(5);
  const float magnitudes[] = {1, 1e-15F, 1e9F, 1e-7F, 3e5F, 1};
  model::FloatModel model = make_random_fm({6}, 9, format::IdSpace::Global, random);
  std::vector<float> values;
  for (uint32_t id = 0; id < 6; ++id) {
    for (model::Matrix& table : model.tables) {
      for (uint32_t d = 0; d < table.cols; ++d) table.row(id)[d] *= magnitudes[id];
    }
    values.push_back(1 / magnitudes[id]);
  }
  const uint32_t ids[] = {0, 1, 2, 3, 4, 5};
  const edgefm_row row{ids, values.data(), nullptr, 6};
  const double tolerances[] = {1e-5, 5e-3, 0.08, 1};
  for (const format::Precision precision : kAllPrecisions) {
    for (const inference::LoadedModel& isa_model :
         load_on_every_path(serialize::pack(model, {precision}))) {
      CHECK(std::abs(score_raw(isa_model, row) - model::compute_reference_raw(model, row)) <=
            tolerances[static_cast<int>(precision)]);
    }
  }
}

TEST_CASE("mixed precision, compacted ids and unknown rows") {
  Random random(6);
  const FieldSizes sizes = {300, 40, 2, 70};
  for (const bool is_ffm : {false, true}) {
    model::FloatModel model =
        (is_ffm ? make_random_ffm : make_random_fm)(sizes, 7, format::IdSpace::PerField, random);
    model.fields[1].unknown_id = 5;
    for (const uint32_t table : {*model.fields[0].factors, *model.fields[0].linear}) {
      model::Matrix& rows = model.tables[table];
      for (uint32_t id = 0; id < rows.rows; ++id) {
        if (id % 3 != 1) std::fill_n(rows.row(id), rows.cols, 0.125F);
      }
    }
    const KernelTester tester = make_tester_with_all_rows(model, sizes, random);
    tester.check(
        {format::Precision::Int4, {{1, format::Precision::Int8}, {2, format::Precision::Int8}}});
    tester.check(
        {format::Precision::Int4, {{1, format::Precision::F16}, {2, format::Precision::F32}}});
    for (const format::Precision precision : kAllPrecisions) {
      tester.check({precision, {}, {}, true});
      CHECK(serialize::pack(model, {precision, {}, {}, true}).size <
            serialize::pack(model, {precision}).size);
    }
  }
}

}  // namespace edgefm::testing
