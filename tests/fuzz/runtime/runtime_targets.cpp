// Fuzzes the inputs of a device: a model, which may be a migrated one, and a saved fold-in state.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "checksum.h"
#include "fuzz/target.h"
#include "inference/loaded_model.h"
#include "serialize/migrate.h"
#include "support/api_coverage.h"
#include "support/random_recommender.h"
#include "support/sample_models.h"
#include "support/temp_dir.h"

namespace edgefm::fuzz {
namespace {

bool run_image(const serialize::Image& image) {
  edgefm_model model;
  if (edgefm_open(&model, image.data(), image.size) != EDGEFM_OK) return false;
  for (edgefm_path path = edgefm_get_path(&model); path >= 0; --path) {
    testing::HeapMemory memory;
    if (edgefm_set_path(&model, path) == EDGEFM_OK) testing::call_all_api_functions(model, memory);
  }
  return true;
}

bool run_model(std::string_view input) { return run_image(repair_header(input)); }

bool run_migration(std::string_view input) {
  try {
    return run_image(serialize::migrate(repair_header(input)));
  } catch (const Error&) {
    return false;
  }
}

const std::vector<inference::LoadedModel>& get_recommenders() {
  static const std::vector<inference::LoadedModel> models{
      {testing::get_sample_model("rfgf").packed(format::Precision::Int4), "model"},
      {serialize::pack(testing::make_random_recommender(2, 9, 17, 1), {}), "model"}};
  return models;
}

// A state starts with its checksum, its model's, and its size. If the first byte is odd, the
// checksum is left invalid.
AlignedBytes repair_state_checksum(std::string_view input) {
  AlignedBytes state(input.size());
  std::copy(input.begin(), input.end(), state.data());
  if (input.size() < 16 || input[0] % 2 != 0) return state;
  const size_t size = std::clamp<size_t>(format::load<uint32_t>(state.data() + 8), 4, input.size());
  const uint32_t checksum = format::xxhash32(state.data() + 4, size - 4, 1);
  std::memcpy(state.data(), &checksum, sizeof(checksum));
  return state;
}

bool fold_in(const edgefm_model* model, std::string_view input) {
  edgefm_recommender_info info{};
  require(edgefm_get_recommender_info(model, &info) == EDGEFM_OK, "the model recommends");
  AlignedBytes state = repair_state_checksum(input);
  const std::vector<uint8_t> before(state.data(), state.data() + state.size());
  uint32_t count = 0;
  const edgefm_status status = edgefm_fold_in_count(model, state.data(), state.size(), &count);
  if (edgefm_fold_in_add(model, state.data(), state.size(), count % 12, 4) == EDGEFM_OK) {
    require(status == EDGEFM_OK, "an invalid state accepts no rating");
    require(edgefm_fold_in_count(model, state.data(), state.size(), &count) == EDGEFM_OK,
            "a state stays valid");
  } else {
    require(std::equal(before.begin(), before.end(), state.data()), "a failure changes nothing");
  }

  AlignedBytes scratch(info.scratch_size);
  std::vector<float> user(info.vector_size);
  const std::array<uint32_t, 2> traits{1, 4};
  const edgefm_profile profile{traits.data(), count % 3};
  if (edgefm_fold_in_solve(model, state.data(), state.size(), &profile, scratch.data(),
                           scratch.size(), user.data(), user.size()) != EDGEFM_OK) {
    return false;
  }
  require(std::all_of(user.begin(), user.end(), [](float x) { return std::isfinite(x); }),
          "a user's vector is finite");
  float rating = 0;
  require(edgefm_score_new_user(model, user.data(), user.size(), 3, &rating) != EDGEFM_OK ||
              (rating >= info.lowest_rating && rating <= info.highest_rating),
          "a predicted rating is in range");
  std::array<edgefm_term, 16> terms{};
  edgefm_explanation explanation{terms.data(), terms.size(), 0};
  static_cast<void>(edgefm_explain_new_user(model, user.data(), user.size(), &profile, 3,
                                            scratch.data(), scratch.size(), &explanation));
  AlignedBytes context(edgefm_context_size(model));
  std::array<edgefm_ranked, 3> best{};
  edgefm_ranking ranking{};
  ranking.best = best.data();
  ranking.capacity = best.size();
  static_cast<void>(
      edgefm_prepare_new_user(model, user.data(), user.size(), context.data(), context.size()));
  static_cast<void>(edgefm_rank(model, context.data(), context.size(), nullptr, 0, &ranking));
  return true;
}

bool run_fold_in(std::string_view input) {
  bool accepted = false;
  for (const inference::LoadedModel& model : get_recommenders())
    accepted |= fold_in(model.get(), input);
  return accepted;
}

std::vector<std::string> make_fold_in_seeds() {
  std::vector<std::string> seeds;
  for (const inference::LoadedModel& model : get_recommenders()) {
    AlignedBytes state(EDGEFM_FOLD_IN_STATE_SIZE(model.info().factor_count));
    require(edgefm_fold_in_begin(model.get(), state.data(), state.size()) == EDGEFM_OK, "begin");
    for (uint32_t item = 0; item < 3; ++item) {
      seeds.emplace_back(state.data(), state.data() + state.size()).front() = 0;
      require(edgefm_fold_in_add(model.get(), state.data(), state.size(), item, 2) == EDGEFM_OK,
              "add");
    }
  }
  return seeds;
}

}  // namespace

std::vector<Target> get_runtime_targets() {
  return {{"model", run_model, make_model_seeds},
          {"migration", run_migration, [] { return read_golden_seeds(1); }},
          {"fold_in", run_fold_in, make_fold_in_seeds}};
}

}  // namespace edgefm::fuzz
