// Every firmware test. After adding one, record its budgets with `run.sh --record`.
#include "case_writer.h"
#include "serialize/pack.h"
#include "support/mixed_plan.h"
#include "support/random_model.h"
#include "support/random_recommender.h"
#include "support/shop_model.h"

namespace edgefm::testing {
namespace {

constexpr size_t kRowCount = 64;

// Scores rows one at a time, in device/score.c.
CaseWriter make_scoring_case(const std::string& name, const model::FloatModel& model,
                             const model::RowBatch& rows, const serialize::PackPlan& plan,
                             Runtime runtime = Runtime::kFull) {
  CaseWriter writer(name, "score.c", serialize::pack(model, plan), runtime);
  inference::BatchScorer scorer(writer.model());
  writer.define("CASE_SCRATCH_SIZE", edgefm_scratch_size(writer.model().get()));
  writer.define("CASE_ROW_COUNT", rows.size());
  // A rounding difference can change an int8 layer's input by one quantization step.
  const bool quantizes_inputs =
      !model.mlp.layers.empty() && plan.precision >= format::Precision::Int8;
  writer.define("CASE_TOLERANCE", quantizes_inputs ? 0.01F : 0.001F);
  writer.add_rows("kRows", rows);
  writer.add_array("float", "kRawScores", scorer.score(rows, inference::Output::kRaw));
  writer.add_array("float", "kPredictions", scorer.score(rows, inference::Output::kPrediction));
  return writer;
}

CaseWriter make_scoring_case(const std::string& name, const model::FloatModel& model,
                             const model::RowBatch& rows, format::Precision precision,
                             Runtime runtime = Runtime::kFull) {
  return make_scoring_case(name, model, rows, serialize::PackPlan{precision}, runtime);
}

void require_ok(edgefm_status status) {
  if (status != EDGEFM_OK) fail("on the host: {}", edgefm_status_text(status));
}

// Learns a new user from 20 ratings, in device/fold_in.c.
CaseWriter make_fold_in_case(const std::string& name, uint32_t k) {
  constexpr uint32_t kItemCount = 100;
  CaseWriter writer(
      name, "fold_in.c",
      serialize::pack(make_random_recommender(20, kItemCount, k, 1), {format::Precision::Int8}),
      Runtime::kFull);
  const edgefm_model* model = writer.model().get();
  edgefm_recommender_info info{};
  require_ok(edgefm_get_recommender_info(model, &info));
  AlignedBytes state(info.state_size);
  AlignedBytes scratch(info.scratch_size);

  Random random(1);
  std::vector<uint32_t> items;
  std::vector<float> ratings;
  require_ok(edgefm_fold_in_begin(model, state.data(), state.size()));
  while (items.size() < 20) {
    items.push_back(random.below(kItemCount));
    ratings.push_back(random.uniform(info.lowest_rating, info.highest_rating));
    require_ok(edgefm_fold_in_add(model, state.data(), state.size(), items.back(), ratings.back()));
  }
  std::vector<float> user(info.vector_size);
  require_ok(edgefm_fold_in_solve(model, state.data(), state.size(), nullptr, scratch.data(),
                                  scratch.size(), user.data(), user.size()));
  std::vector<float> predictions(kItemCount);
  for (uint32_t item = 0; item < kItemCount; ++item) {
    require_ok(edgefm_score_new_user(model, user.data(), user.size(), item, &predictions[item]));
  }

  writer.define("CASE_STATE_SIZE", state.size());
  writer.define("CASE_SCRATCH_SIZE", scratch.size());
  writer.add_array("uint32_t", "kItems", items);
  writer.add_array("float", "kRatings", ratings);
  writer.add_array("float", "kUser", user);
  writer.add_array("float", "kPredictions", predictions);
  return writer;
}

// The top ten of 500 ids of field 1, in device/rank.c. The first of `rows` is the context.
// `has_long_tail` needs global ids, and gives the catalogue score bounds that skip most items.
CaseWriter make_ranking_case(const std::string& name, model::FloatModel model,
                             const model::RowBatch& rows, bool has_long_tail = false) {
  constexpr uint16_t kItemField = 1;
  constexpr uint32_t kItemCount = 500;
  constexpr uint32_t kTopCount = 10;
  const uint32_t first_id =
      model.id_space == format::IdSpace::Global ? get_small_field_sizes()[0] : 0;
  model::Catalogue& catalogue = model.catalogue.emplace();
  for (uint32_t item = 0; item < kItemCount; ++item) {
    catalogue.ids.push_back(std::to_string(item));
    catalogue.rows.add_entry(kItemField, first_id + item, 1);
    catalogue.rows.end_row();
  }
  model::RowBatch contexts;
  for (uint16_t field = 0; field < rows[0].count; ++field) {
    if (field != kItemField) contexts.add_entry(field, rows[0].ids[field], 1);
  }
  contexts.end_row();
  if (has_long_tail) {
    Random random(1);
    scale_by_long_tail(model, 0, first_id, kItemCount, random);
    // Without the first row, so that the ranked context is not the mean.
    for (size_t row = 1; row < rows.size(); ++row) {
      for (const uint16_t field : contexts.fields)
        catalogue.sample_contexts.add_entry(field, rows[row].ids[field], 1);
      catalogue.sample_contexts.end_row();
    }
  }

  CaseWriter writer(name, "rank.c", serialize::pack(model, {format::Precision::Int8}),
                    Runtime::kFull);
  const edgefm_model* opened = writer.model().get();
  AlignedBytes context(edgefm_context_size(opened));
  AlignedBytes scratch(edgefm_scratch_size(opened));
  const edgefm_row row = contexts[0];
  require_ok(
      edgefm_prepare(opened, &row, scratch.data(), scratch.size(), context.data(), context.size()));
  std::vector<edgefm_ranked> all(kItemCount);
  edgefm_ranking ranking{};
  ranking.best = all.data();
  ranking.capacity = kItemCount;
  ranking.raw = 1;
  require_ok(edgefm_rank(opened, context.data(), context.size(), scratch.data(), scratch.size(),
                         &ranking));
  std::vector<float> item_scores(kItemCount);
  std::vector<float> best_scores;
  for (const edgefm_ranked& result : all) {
    item_scores.at(result.id) = result.score;
    if (best_scores.size() < kTopCount) best_scores.push_back(result.score);
  }

  writer.define("CASE_SCRATCH_SIZE", scratch.size());
  writer.define("CASE_CONTEXT_SIZE", context.size());
  writer.define("CASE_ITEM_COUNT", kItemCount);
  writer.add_rows("kContexts", contexts);
  writer.add_array("float", "kItemScores", item_scores);
  writer.add_array("float", "kBestScores", best_scores);
  return writer;
}

// Three small models with different shapes and scores, for device/swap.c.
CaseWriter make_swap_case(const std::string& name) {
  constexpr size_t kSlotSize = 1024;
  Random random(2);
  model::RowBatch rows;
  rows.add_entry(0, 1, 1);
  rows.add_entry(0, 3, 1);
  rows.end_row();
  std::vector<serialize::Image> images;
  std::vector<float> scores;
  for (uint32_t version = 0; version < 3; ++version) {
    model::FloatModel model =
        make_random_fm({2, 2 + version}, 4 + 4 * version, format::IdSpace::Global, random);
    model.bias = 10.0F * static_cast<float>(version);
    model.deployment.user_version = version;
    const inference::LoadedModel loaded(
        images.emplace_back(serialize::pack(model, {format::Precision::Int8})), name);
    scores.push_back(inference::BatchScorer(loaded).score(rows, inference::Output::kRaw).front());
  }
  CaseWriter writer(name, "swap.c", images.front(), Runtime::kMinimal);
  for (size_t version = 0; version < images.size(); ++version) {
    std::vector<uint32_t> bytes(images[version].data(),
                                images[version].data() + images[version].size);
    if (bytes.size() > kSlotSize) fail("{} bytes exceed the slot size {}", bytes.size(), kSlotSize);
    bytes.resize(kSlotSize);
    writer.add_array("uint8_t", std::format("kImage{}", version), bytes);
  }
  writer.define("CASE_SLOT_SIZE", kSlotSize);
  writer.add_rows("kRows", rows);
  writer.add_array("float", "kScores", scores);
  return writer;
}

// For device/self_test.c.
CaseWriter make_self_test_case(const std::string& name) {
  const model::FloatModel model = make_self_tested_shop_model();
  CaseWriter writer(name, "self_test.c", serialize::pack(model, {format::Precision::Int8}),
                    Runtime::kFull);
  writer.define("CASE_PREDICTION",
                inference::BatchScorer(writer.model())
                    .score(model.deployment.test_rows, inference::Output::kPrediction)
                    .front());
  return writer;
}

}  // namespace

std::vector<CaseWriter> make_firmware_cases() {
  // Append new random models last, so that earlier models and their budgets do not change.
  Random random(1);
  const FieldSizes sizes = get_small_field_sizes();
  const model::FloatModel fm = make_random_fm(sizes, 16, format::IdSpace::Global, random);
  const model::FloatModel ffm = make_random_ffm(sizes, 4, format::IdSpace::Global, random);
  const model::FloatModel deepfm = make_random_deepfm(sizes, 8, {32, 16}, random);
  const model::FloatModel mixed = make_random_mixed_model(5, format::Activation::Tanh, random);
  const model::RowBatch global_rows =
      generate_one_hot_rows(sizes, format::IdSpace::Global, kRowCount, random);
  const model::RowBatch field_rows =
      generate_one_hot_rows(sizes, format::IdSpace::PerField, kRowCount, random);
  const model::RowBatch odd_fm_rows = generate_edge_case_rows(fm, kRowCount, 20, random);
  const model::RowBatch odd_ffm_rows = generate_edge_case_rows(ffm, kRowCount, 20, random);
  const model::RowBatch mixed_rows = generate_edge_case_rows(mixed, kRowCount, 20, random);

  return {
      make_scoring_case("fm_k16", fm, global_rows, format::Precision::Int8, Runtime::kMinimal),
      make_scoring_case("fm_k16_f32", fm, global_rows, format::Precision::F32),
      make_scoring_case("fm_k16_odd_rows", fm, odd_fm_rows, format::Precision::Int8,
                        Runtime::kMinimal),
      make_scoring_case("ffm_k4", ffm, global_rows, format::Precision::Int8),
      make_scoring_case("ffm_k4_odd_rows", ffm, odd_ffm_rows, format::Precision::Int8),
      make_scoring_case("deepfm_k8", deepfm, field_rows, format::Precision::Int8,
                        Runtime::kMinimal),
      make_scoring_case("deepfm_k8_f32", deepfm, field_rows, format::Precision::F32),
      make_scoring_case("deepfm_lists", mixed, mixed_rows, format::Precision::Int8),
      make_scoring_case("fm_k16_f16", fm, global_rows, format::Precision::F16),
      make_scoring_case("fm_k16_int4", fm, global_rows, format::Precision::Int4),
      make_scoring_case("deepfm_k8_f16", deepfm, field_rows, format::Precision::F16),
      make_scoring_case("deepfm_k8_int4", deepfm, field_rows, format::Precision::Int4),
      make_scoring_case("fm_k16_mixed", fm, global_rows, make_mixed_plan(fm)),
      make_scoring_case("ffm_k4_mixed", ffm, global_rows, make_mixed_plan(ffm)),
      make_scoring_case("deepfm_k8_mixed", deepfm, field_rows, make_mixed_plan(deepfm)),
      make_fold_in_case("fold_in_k32", 32),
      make_ranking_case("rank_fm_k16", fm, global_rows),
      make_ranking_case("rank_fm_pruned", fm, global_rows, true),
      make_ranking_case("rank_ffm_k4", ffm, global_rows),
      make_ranking_case("rank_deepfm_k8", deepfm, field_rows),
      make_encoding_case("encode_mixed", RawValues::kMixed),
      make_encoding_case("encode_strings", RawValues::kStrings),
      make_swap_case("swap"),
      make_self_test_case("self_test"),
  };
}

}  // namespace edgefm::testing
