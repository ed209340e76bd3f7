#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "model/float_model.h"

namespace edgefm::model {
namespace {

bool has_finite_values(const std::vector<float>& values, size_t count) {
  return values.size() == count &&
         std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}

bool has_finite_vectors(const Matrix& matrix, size_t count, size_t size) {
  return matrix.rows == count && has_finite_values(matrix.values, count * size);
}

bool is_side_valid(const RecommenderSide& side, uint32_t id_count, size_t vector_size) {
  const SideFeatures& features = side.features;
  const auto has_attribute = [&](const Trait& trait) {
    return trait.attribute < features.attributes.size();
  };
  const auto ascends_in_range = [&](const std::vector<uint32_t>& held) {
    return std::adjacent_find(held.begin(), held.end(), std::greater_equal<>()) == held.end() &&
           (held.empty() || held.back() < features.traits.size());
  };
  return features.traits.size() <= kMaxSideTraits && features.held.size() == id_count &&
         std::all_of(features.traits.begin(), features.traits.end(), has_attribute) &&
         std::all_of(features.held.begin(), features.held.end(), ascends_in_range) &&
         has_finite_vectors(side.trait_vectors, features.traits.size(), vector_size) &&
         has_finite_vectors(side.feedback, id_count, vector_size);
}

}  // namespace

void check_recommender(const FloatModel& model) {
  if (!model.recommender) return;
  const Recommender& recommender = *model.recommender;
  const size_t size = factor_count(model) + 1;
  const bool has_explanations = recommender.sides[0].feedback.rows != 0;
  bool is_valid = model.fields.size() == 2 && size > 1 && size <= kMaxRatingFactors + 1 &&
                  has_finite_values(recommender.prior, size) &&
                  has_finite_values(recommender.prior_precision, size * (size + 1) / 2);
  for (size_t side = 0; is_valid && side < 2; ++side) {
    is_valid = is_side_valid(recommender.sides[side],
                             has_explanations ? model.fields[side].size : 0, size);
  }
  if (!is_valid)
    fail(
        "RFGF's data for explanations and new users is not finite, or does not match the model's "
        "shape");
}

}  // namespace edgefm::model
