// From trained vectors to the model that a device runs.
#pragma once

#include <array>
#include <cstddef>

#include "model/float_model.h"
#include "trainers/rfgf/factorization.h"

namespace edgefm::rfgf {

// Training maps every rating range to [1, 5], for which its hyperparameters are tuned.
struct RatingScale {
  float low = 1;
  float high = 5;

  double stretch() const { return (double{high} - low) / 4; }
  float to_training(float rating) const {
    return static_cast<float>(1 + (double{rating} - low) / stretch());
  }
  float from_training(float value) const {
    return static_cast<float>(low + (double{value} - 1) * stretch());
  }
};

// The order of each side's FeatureGroups. Only the last is optional.
enum GroupIndex : size_t { kTraitGroup, kNeighborGroup, kRatedSetGroup };

// The precision matrix of a Gaussian prior over `vectors`, relative to that of one rating. Both are
// in the ratings' own scale.
model::Matrix compute_prior_precision(model::Matrix vectors, const RatingScale& scale);

// The two fields' tables, the bias and the clamp, in the ratings' own scale. An id without ratings,
// such as the unknown one, starts cold: from the mean of the others, plus its traits.
model::FloatModel make_rating_model(const Factorization& trained, const RatingScale& scale,
                                    std::array<model::Field, 2> fields);

model::Recommender make_recommender(const Factorization& trained, const RatingScale& scale,
                                    std::array<model::SideFeatures, 2> features, bool rated_set);

}  // namespace edgefm::rfgf
