// Ranking against the oracle's score of every joined row.
#include "rank_tester.h"
#include "support/mixed_plan.h"
#include "support/random_recommender.h"

namespace edgefm::testing {
namespace {

// More than one pass of the widest scan, and a part of a block.
constexpr uint32_t kItems = 75;

double get_tolerance(format::Precision precision) {
  if (precision == format::Precision::F32) return 2e-5;
  return precision == format::Precision::F16 ? 3e-3 : 5e-2;
}

void check_context(const inference::LoadedModel& isa_model, const edgefm_row& context,
                   const model::RowBatch& items, const std::vector<model::ScoreParts>& expected,
                   double tolerance) {
  RankTester tester(isa_model);
  REQUIRE(tester.prepare(context) == EDGEFM_OK);
  const RankTester::Top all = tester.top(kItems);
  REQUIRE(all.size() == kItems);
  CHECK(is_sorted_by_rank(all));
  CHECK(compute_errors(order_scores_by_index(all), expected).second <= tolerance);

  RankTester small(isa_model, true);
  REQUIRE(small.prepare(context) == EDGEFM_OK);
  CHECK(small.top(5, {}, 7) == RankTester::Top(all.begin(), all.begin() + 5));

  std::vector<edgefm_row> rows;
  for (size_t i = 0; i < items.size(); ++i) rows.push_back(items[i]);
  std::vector<float> scores(rows.size());
  REQUIRE(tester.score(rows.data(), rows.size(), scores.data()) == EDGEFM_OK);
  CHECK(compute_errors(scores, expected).second <= tolerance);
}

// The model has a catalogue.
void check_layout(const model::FloatModel& model, const model::RowBatch& contexts) {
  const model::RowBatch& items = model.catalogue->rows;
  std::vector<std::vector<model::ScoreParts>> expected;
  for (size_t c = 0; c < contexts.size(); ++c) {
    expected.push_back(compute_joined_scores(model, contexts[c], items));
  }
  for (const format::Precision precision :
       {format::Precision::F32, format::Precision::F16, format::Precision::Int8}) {
    for (const inference::LoadedModel& isa_model :
         load_on_every_path(serialize::pack(model, {precision}))) {
      const std::string configuration =
          std::string(edgefm_path_name(edgefm_get_path(isa_model.get()))) + " " +
          std::string(serialize::get_precision_name(precision));
      CAPTURE(configuration);
      for (size_t c = 0; c < contexts.size(); ++c) {
        check_context(isa_model, contexts[c], items, expected[c], get_tolerance(precision));
      }
    }
  }
}

// Checks the items in index order, and then as ordered for the contexts.
void check_catalogue(model::FloatModel model, const model::RowBatch& contexts) {
  check_layout(model, contexts);
  if (!model.mlp.layers.empty()) return;
  model.catalogue->sample_contexts = contexts;
  model.catalogue->forces_bounds = true;
  check_layout(model, contexts);
}

// With per-field ids, items take the fields of one parity. Otherwise both sides have any field.
void check_ranking(model::FloatModel model, Random& random, uint32_t parity = 1,
                   bool first_layer = true) {
  const bool global = model.id_space == format::IdSpace::Global;
  set_items(model, keep_fields(generate_edge_case_rows(model, kItems, 8, random),
                               [&](uint32_t field) { return global || field % 2 == parity; }));
  model.catalogue->first_layer = first_layer;
  model::RowBatch contexts =
      keep_fields(generate_edge_case_rows(model, 2, 16, random),
                  [&](uint32_t field) { return global || field % 2 != parity; });
  contexts.end_row();  // an empty one
  check_catalogue(model, contexts);
}

// Field 3 has three ids or none. Field 4 has one of four lists, with values and an unknown id.
model::RowBatch generate_items_with_attributes(bool with_own_ids, Random& random) {
  model::RowBatch items;
  for (uint32_t item = 0; item < kItems; ++item) {
    const uint32_t list = random.below(4);
    for (uint32_t i = 0; i <= list; ++i) items.add_entry(4, i == 3 ? 999 : i, i == 1 ? -2 : 1);
    if (with_own_ids) items.add_entry(2, item, 1);
    if (const uint32_t id = random.below(4); id != 3) items.add_entry(3, id, 1);
    items.end_row();
  }
  return items;
}

uint32_t get_catalogue_size(const model::FloatModel& model) {
  const inference::LoadedModel loaded(serialize::pack(model, {format::Precision::Int8}), "model");
  edgefm_catalogue_info info{};
  REQUIRE(edgefm_get_catalogue_info(loaded.get(), &info) == EDGEFM_OK);
  return info.size;
}

}  // namespace

TEST_CASE("FM ranking matches the scores of joined rows") {
  Random random(1);
  for (const uint32_t k : {0, 5, 16, 33}) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      CAPTURE(k);
      check_ranking(make_random_fm({9, 30, 4, 7}, k, ids, random), random);
    }
  }
}

TEST_CASE("candidates of a mixed-width model match the scores of joined rows") {
  Random random(13);
  const FieldSizes sizes = {40, 50, 4, 60};
  for (const model::FloatModel& model :
       {make_random_fm(sizes, 21, format::IdSpace::Global, random),
        make_random_ffm(sizes, 4, format::IdSpace::PerField, random),
        make_random_deepfm(sizes, 5, {16}, random)}) {
    const model::RowBatch rows = generate_one_hot_rows(sizes, model.id_space, 20, random);
    const model::RowBatch items = keep_fields(rows, [](uint32_t field) { return field == 1; });
    const model::RowBatch contexts = keep_fields(rows, [](uint32_t field) { return field != 1; });
    const serialize::Image image = serialize::pack(model, make_mixed_plan(model));
    const std::vector<model::ScoreParts> expected =
        compute_joined_scores(serialize::unpack(image), contexts[0], items);
    std::vector<edgefm_row> candidates;
    for (size_t i = 0; i < items.size(); ++i) candidates.push_back(items[i]);
    for (const inference::LoadedModel& isa_model : load_on_every_path(image)) {
      RankTester tester(isa_model);
      REQUIRE(tester.prepare(contexts[0]) == EDGEFM_OK);
      std::vector<float> scores(candidates.size());
      REQUIRE(tester.score(candidates.data(), candidates.size(), scores.data()) == EDGEFM_OK);
      CHECK(compute_errors(scores, expected).second <= (model.mlp.layers.empty() ? 2e-5 : 0.02));
    }
  }
}

TEST_CASE("ranking from shared rows matches the scores of joined rows") {
  Random random(12);
  for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
    const bool is_global = ids == format::IdSpace::Global;
    const FieldSizes sizes = {9, kItems, 4};
    model::FloatModel model = make_random_fm(sizes, is_global ? 5 : 18, ids, random);
    const model::RowBatch rows = generate_one_hot_rows(sizes, ids, kItems, random);
    if (is_global) {
      set_items(model, keep_fields(rows, [](uint32_t field) { return field == 1; }));
    } else {
      set_field_items(model, 1);
    }
    model.catalogue->shares_rows = true;
    check_catalogue(model, keep_fields(generate_edge_case_rows(model, 2, 16, random),
                                       [&](uint32_t field) { return is_global || field != 1; }));

    model.catalogue->rows.values[3] = 2;
    CHECK_THROWS_WITH(serialize::pack(model, {}), doctest::Contains("each one known id"));
  }
}

TEST_CASE("FFM ranking matches the scores of joined rows, including same-field pairs") {
  Random random(2);
  for (const uint32_t k : {3, 4, 9}) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      CAPTURE(k);
      check_ranking(make_random_ffm({9, 30, 4, 7, 3}, k, ids, random), random);
    }
  }
  model::FloatModel lists = make_random_ffm({5, 9, 4, 6}, 5, format::IdSpace::PerField, random);
  for (model::Field& field : lists.fields) field.kind = format::FieldKind::List;
  lists.fields[0].pooling = lists.fields[1].pooling = format::Pooling::Mean;
  lists.fields[3].linear_pooling = format::Pooling::Mean;
  lists.fields[1].padding_id = 0;
  lists.fields[1].uncounted_ids = {2};
  check_ranking(lists, random);
}

TEST_CASE("FFM ranking with shared attributes matches the scores of joined rows") {
  Random random(10);
  for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
    for (const bool with_own_ids : {true, false}) {
      CAPTURE(with_own_ids);
      model::FloatModel model = make_random_ffm({9, 5, kItems, 3, 3}, 5, ids, random);
      const bool global = ids == format::IdSpace::Global;
      if (global) {
        model.pair_norm_power = 2;
        model.pair_scale = 2;
      } else {
        model.fields[4].kind = format::FieldKind::List;
        model.fields[4].pooling = format::Pooling::Mean;
      }
      set_items(model, generate_items_with_attributes(with_own_ids, random));
      check_catalogue(model, keep_fields(generate_edge_case_rows(model, 3, 16, random),
                                         [&](uint32_t field) { return global || field < 2; }));
    }
  }
}

TEST_CASE("an attribute costs two bytes per item instead of a vector") {
  Random random(11);
  model::FloatModel model =
      make_random_ffm({9, 5, kItems, 3, 3}, 8, format::IdSpace::PerField, random);
  set_items(model, generate_items_with_attributes(true, random));
  // 80 lanes of 8 bytes, 2 context fields of 8 factors, and 2 attributes; then four short arrays.
  CHECK(get_catalogue_size(model) > 80 * (8 + 2 * 8 + 2 * 2));
  CHECK(get_catalogue_size(model) < 80 * (8 + 2 * 8 + 2 * 2) + 200);
}

TEST_CASE("normalization uses the length of the joined row") {
  Random random(3);
  model::FloatModel fm = make_random_fm({9, 30, 4}, 6, format::IdSpace::Global, random);
  model::FloatModel ffm = make_random_ffm({9, 30, 4}, 4, format::IdSpace::Global, random);
  fm.linear_norm_power = ffm.linear_norm_power = 1;
  fm.pair_norm_power = 4;
  ffm.pair_norm_power = 2;
  fm.pair_scale = 2;
  ffm.pair_scale = 0.5F;
  check_ranking(fm, random);
  check_ranking(ffm, random);
}

TEST_CASE("DeepFM ranking matches joined rows, with and without the stored first layer") {
  Random random(4);
  for (const bool first_layer : {true, false}) {
    CAPTURE(first_layer);
    check_ranking(make_random_deepfm({9, 30, 2, 7}, 8, {20, 9}, random), random, 1, first_layer);
    check_ranking(make_random_mixed_model(6, format::Activation::Relu, random), random, 0,
                  first_layer);
    check_ranking(make_random_mixed_model(5, format::Activation::Dice, random), random, 1,
                  first_layer);
  }
  model::FloatModel pooled = make_random_mixed_model(5, format::Activation::Relu, random);
  pooled.mlp = {};
  for (model::Field& field : pooled.fields) field.first_layer.reset();
  check_ranking(pooled, random);
}

TEST_CASE("int8 ranking stays within the drift budget, and int4 models rank too") {
  Random random(5);
  const FieldSizes sizes = {20, kItems, 7, 3, 9};
  for (model::FloatModel model : {make_random_fm(sizes, 16, format::IdSpace::PerField, random),
                                  make_random_ffm(sizes, 4, format::IdSpace::PerField, random),
                                  make_random_deepfm(sizes, 16, {32, 16}, random)}) {
    const model::RowBatch rows =
        generate_one_hot_rows(sizes, format::IdSpace::PerField, kItems, random);
    const model::RowBatch contexts =
        keep_fields(rows, [](uint32_t field) { return field % 2 == 0; });
    set_items(model, keep_fields(rows, [](uint32_t field) { return field % 2 == 1; }));
    const std::vector<model::ScoreParts> expected =
        compute_joined_scores(model, contexts[0], model.catalogue->rows);
    for (const format::Precision precision : {format::Precision::Int8, format::Precision::Int4}) {
      const inference::LoadedModel loaded(serialize::pack(model, {precision}), "model");
      RankTester tester(loaded);
      REQUIRE(tester.prepare(contexts[0]) == EDGEFM_OK);
      const std::vector<float> scores = order_scores_by_index(tester.top(kItems));
      double drift = 0;
      for (uint32_t i = 0; i < kItems; ++i) {
        drift += std::abs(model::compute_reference_prediction(model, scores[i]) -
                          model::compute_reference_prediction(model, expected[i].raw()));
      }
      CHECK(drift / kItems <= (precision == format::Precision::Int8 ? 0.003 : 0.04));
    }
  }
}

TEST_CASE("int8 items at the ends of their range, with queries of any width and size") {
  Random random(8);
  for (const uint32_t k : {1, 2, 7, 16, 255, 257}) {
    for (const float size : {1e-12F, 1.0F, 1e12F}) {
      CAPTURE(k);
      model::FloatModel model = make_random_fm({1, 2}, k, format::IdSpace::PerField, random);
      model::Matrix& user = model.tables[*model.fields[0].factors];
      model::Matrix& items = model.tables[*model.fields[1].factors];
      std::fill_n(user.row(0), k, size);
      std::fill_n(items.row(0), k, 1 / size);
      std::fill_n(items.row(1), k, -1 / size);
      const model::RowBatch rows =
          generate_one_hot_rows({1, 2}, format::IdSpace::PerField, kItems, random);
      const model::RowBatch contexts = keep_fields(rows, [](uint32_t field) { return field == 0; });
      set_items(model, keep_fields(rows, [](uint32_t field) { return field == 1; }));
      const auto expected = compute_joined_scores(model, contexts[0], model.catalogue->rows);
      for (const inference::LoadedModel& isa_model :
           load_on_every_path(serialize::pack(model, {format::Precision::Int8})))
        check_context(isa_model, contexts[0], model.catalogue->rows, expected, 1e-2);
    }
  }
}

TEST_CASE("int8 item dot products are identical on every instruction set") {
  Random random(9);
  for (const uint32_t k : {3, 16, 22, 64}) {
    model::FloatModel model = make_random_fm({1, kItems}, k, format::IdSpace::PerField, random);
    const model::RowBatch rows =
        generate_one_hot_rows({1, kItems}, format::IdSpace::PerField, kItems, random);
    const model::RowBatch contexts = keep_fields(rows, [](uint32_t field) { return field == 0; });
    set_items(model, keep_fields(rows, [](uint32_t field) { return field == 1; }));
    const std::vector<inference::LoadedModel> isa_models =
        load_on_every_path(serialize::pack(model, {format::Precision::Int8}));
    RankTester tester(isa_models[0]);
    REQUIRE(tester.prepare(contexts[0]) == EDGEFM_OK);
    const std::vector<float> portable = order_scores_by_index(tester.top(kItems));
    for (const inference::LoadedModel& isa_model : isa_models) {
      tester.model = isa_model.get();
      const std::vector<float> scores = order_scores_by_index(tester.top(kItems));
      // Only the last multiply-add may differ, by being fused.
      for (size_t i = 0; i < kItems; ++i)
        CHECK(scores[i] == doctest::Approx(portable[i]).epsilon(3e-7));
    }
  }
}

TEST_CASE("ranking for a new RFGF user matches edgefm_score_new_user_raw") {
  model::FloatModel model = make_random_recommender(6, kItems, 7, 6);
  model::RowBatch items;
  for (uint32_t id = 0; id < kItems; ++id) {
    items.add_entry(EDGEFM_ITEM, id, 1);
    items.end_row();
  }
  set_items(model, items);
  std::vector<float> user = Random(6).normals(8, 0.5F);
  for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
    RankTester tester(isa_model);
    const auto prepare = [&](size_t size) {
      return edgefm_prepare_new_user(isa_model.get(), user.data(), size, tester.context.data(),
                                     tester.context.size());
    };
    CHECK(prepare(7) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
    REQUIRE(prepare(8) == EDGEFM_OK);
    for (const auto& [index, score] : tester.top(kItems)) {
      float expected = 0;
      REQUIRE(edgefm_score_new_user_raw(isa_model.get(), user.data(), 8, index, &expected) ==
              EDGEFM_OK);
      REQUIRE(std::abs(score - expected) <= 1e-5);
    }
  }
}

}  // namespace edgefm::testing
