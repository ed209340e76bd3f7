#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstring>
#include <vector>

#include "inference/loaded_model.h"
#include "serialize/pack.h"
#include "support/random_recommender.h"

namespace edgefm::testing {

constexpr uint32_t kUsers = 7;
constexpr uint32_t kItems = 40;
constexpr std::array<format::Precision, 4> kPrecisions{
    format::Precision::F32, format::Precision::F16, format::Precision::Int8,
    format::Precision::Int4};

// An open model, its weights as the runtime reads them, and buffers of exactly the stated sizes.
struct RecommenderFixture {
  RecommenderFixture(const model::FloatModel& source, format::Precision precision)
      : loaded(serialize::pack(source, {precision}), "model"),
        weights(serialize::unpack(loaded.image())) {
    REQUIRE(edgefm_get_recommender_info(model(), &info) == EDGEFM_OK);
    state = AlignedBytes(info.state_size);
    scratch = AlignedBytes(info.scratch_size);
    std::memset(scratch.data(), 0xFF, scratch.size());
    user.resize(info.vector_size);
    REQUIRE(edgefm_fold_in_begin(model(), state.data(), state.size()) == EDGEFM_OK);
  }
  explicit RecommenderFixture(uint32_t k = 8, format::Precision precision = format::Precision::F32,
                              uint32_t seed = 1)
      : RecommenderFixture(make_random_recommender(kUsers, kItems, k, seed), precision) {}

  const edgefm_model* model() const { return loaded.get(); }
  edgefm_status add(uint32_t item, float rating) {
    return edgefm_fold_in_add(model(), state.data(), state.size(), item, rating);
  }
  edgefm_status solve(const edgefm_profile* profile = nullptr) {
    return edgefm_fold_in_solve(model(), state.data(), state.size(), profile, scratch.data(),
                                scratch.size(), user.data(), user.size());
  }
  // k factors, then the bias.
  std::vector<double> row(uint32_t side, uint32_t id) const {
    const model::Field& field = weights.fields[side];
    const model::Matrix& factors = weights.tables[field.factors.value()];
    std::vector<double> result(factors.row(id), factors.row(id + 1));
    result.push_back(*weights.tables[field.linear.value()].row(id));
    return result;
  }
  const model::Recommender& recommender_data() const { return weights.recommender.value(); }

  inference::LoadedModel loaded;
  model::FloatModel weights;
  edgefm_recommender_info info{};
  AlignedBytes state;
  AlignedBytes scratch;
  std::vector<float> user;
};

inline doctest::Approx near(double value) { return doctest::Approx(value).epsilon(1e-4); }

}  // namespace edgefm::testing
