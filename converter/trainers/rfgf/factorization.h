// RFGF's gradient descent. Each user and item is a vector of its own plus a shared part, which its
// features draw from feedback matrices. A vector is k factors, then a bias.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "model/matrix.h"
#include "trainers/rfgf/sparse_rows.h"

namespace edgefm::rfgf {

// One kind of feature, with a row of the feedback matrix for each column.
struct FeatureGroup {
  SparseRows values;  // a row for each user, or for each item
  float rate = 0;     // gamma
  float penalty = 0;  // rho
};

struct FactorizationSettings {
  uint32_t factors = 0;
  uint32_t epochs = 0;
  float rate = 0;           // eta
  float penalty = 0;        // lambda 0, for each rating
  float count_penalty = 0;  // lambda 1, shared among a user's or item's ratings
  float bias_penalty = 0;   // lambda b, shared likewise
  uint64_t seed = 0;
};

class Factorization {
 public:
  struct SideInput {
    SparseRows ratings;
    std::vector<FeatureGroup> groups;
  };

  // Users, then items.
  Factorization(std::array<SideInput, 2> sides, const FactorizationSettings& settings);

  // One pass over the users, then one over the items. Returns the training RMSE of both passes.
  double run_epoch(uint32_t epoch);

  float mean() const { return mean_; }
  bool has_ratings(uint32_t side, uint32_t id) const { return !sides_[side].ratings[id].empty(); }
  // Own plus shared, for each id.
  model::Matrix vectors(uint32_t side) const;
  // One group's contribution to each id's vector.
  model::Matrix group_vectors(uint32_t side, size_t group) const;
  const model::Matrix& feedback(uint32_t side, size_t group) const {
    return sides_[side].groups[group].feedback;
  }

 private:
  struct Group : FeatureGroup {
    model::Matrix feedback;
    std::vector<float> penalties;  // rho over the number of rated ids that use the row
  };
  struct Side {
    SparseRows ratings;  // minus the mean
    std::vector<Group> groups;
    model::Matrix rows;           // laid out by RowLayout
    std::vector<uint32_t> rated;  // the ids that have ratings
  };

  void initialize_side(SideInput input, Side& side);
  template <int kFactors>
  double run_pass(Side& side, Side& other, float decay);

  FactorizationSettings settings_;
  std::mt19937_64 random_;
  float mean_ = 0;
  std::array<Side, 2> sides_;
};

}  // namespace edgefm::rfgf
