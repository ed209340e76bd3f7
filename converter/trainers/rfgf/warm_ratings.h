// RFGF's warm start: fits the vectors of the users and items that have new ratings.
#pragma once

#include <array>
#include <cstdint>

#include "model/float_model.h"
#include "trainers/rfgf/sparse_rows.h"

namespace edgefm::rfgf {

// Alternating ridge regression towards each id's initial vector, as in fold-in. The precision also
// has a term for the id's earlier ratings. The traits' vectors and the neighbor terms stay fixed.
class WarmFactorization {
 public:
  // `model` has all the ids of `ratings`, which are by user and by item, and must outlive it. Ids
  // from `initial_sizes` on are new. `init_weight` is the weight of an earlier rating.
  WarmFactorization(model::FloatModel& model, std::array<SparseRows, 2> ratings,
                    std::array<uint32_t, 2> initial_sizes, float init_weight);

  // Updates the model's users, and then its items. Returns the RMSE on the ratings.
  double run_epoch();

 private:
  struct Side {
    SparseRows ratings;
    model::Matrix initial_vectors;      // k factors, then a bias
    std::vector<float> initial_counts;  // by id: its earlier ratings, times their weight
  };

  // Returns the sum of squared errors after the update.
  double fit_side(uint32_t side);

  model::FloatModel* model_;
  std::array<Side, 2> sides_;
};

}  // namespace edgefm::rfgf
