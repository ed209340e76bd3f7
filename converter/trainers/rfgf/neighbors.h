// Nearest neighbors among the rows of a rating matrix, and the explicit features made from them.
// Names speak of users; items take the same steps on the transposed matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "trainers/rfgf/sparse_rows.h"

namespace edgefm::rfgf {

struct Neighbor {
  uint32_t user = 0;
  double squared_distance = 0;  // between rows scaled to unit length, to nine decimals
  uint32_t shared_items = 0;
  double shared_sum = 0;  // of the neighbor's ratings of those
  double jaccard = 0;
};

struct NeighborSearch {
  uint32_t count = 0;  // k
  // 0 for an exact search. Otherwise this many raters stand for each item in choosing a shortlist,
  // which is then ranked exactly.
  uint32_t sample_size = 0;
  uint64_t seed = 0;
  unsigned threads = 0;
};

// Returns 0 if an exact search is fast enough, and otherwise a sample size that makes the work
// linear.
uint32_t choose_sample_size(const SparseRows& by_item);

// Each user's neighbors, nearest first, with ties to the lower index. Ratings are positive, and
// rows are sorted.
std::vector<std::vector<Neighbor>> find_neighbors(const SparseRows& by_user,
                                                  const SparseRows& by_item,
                                                  const NeighborSearch& search);

// A row for each user, of unit length or else empty, whose columns are its neighbors.
SparseRows compute_explicit_features(const SparseRows& by_user,
                                     const std::vector<std::vector<Neighbor>>& neighbors);

}  // namespace edgefm::rfgf
