// RFGF's data for explanations and new users.
//
// It goes with an FM of two category fields, user and item, whose rows hold
// own + feedback + sum of weighted traits. Every vector here is k factors, then a bias.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/matrix.h"

namespace edgefm::model {

// The limits of the file format.
constexpr uint32_t kMaxRatingFactors = 256;
constexpr uint32_t kMaxSideTraits = 1U << 16U;

// One value of a side feature.
struct Trait {
  uint32_t attribute = 0;
  std::string value;
  float low = 0;  // in a numeric attribute, where this range starts; -infinity in the first
};

struct Attribute {
  std::string name;
  bool numeric = false;
};

// The side features of the users, or of the items.
struct SideFeatures {
  std::vector<Attribute> attributes;
  std::vector<Trait> traits;  // by attribute, and ranges ascending
  // Each id's traits, ascending. Those of one attribute weigh 1 / sqrt(their number) each.
  std::vector<std::vector<uint32_t>> held;
};

struct RecommenderSide {
  SideFeatures features;  // `held` is empty if the model does not explain
  Matrix trait_vectors;
  Matrix feedback;  // each id's neighbor term; no rows if the model has no explanations
};

struct Recommender {
  std::array<RecommenderSide, 2> sides;  // by field
  std::vector<float> prior;              // the vector of a user with no traits or ratings
  std::vector<float> prior_precision;    // the lower triangle, row by row
};

struct FloatModel;

// Throws an Error if the model's Recommender is not finite, or does not fit the model.
void check_recommender(const FloatModel& model);

}  // namespace edgefm::model
