// A table of users or items to traits.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "features/id_columns.h"
#include "features/role.h"
#include "model/float_model.h"
#include "model/recommender.h"
#include "trainers/rfgf/sparse_rows.h"

namespace edgefm::rfgf {

struct LearnedSide {
  model::SideFeatures features;
  std::string summary;  // each column's role, for the log
};

// Each column but the ids becomes an attribute: categories, a list of them, or ranges of a
// quantity. `roles` overrides that choice, by column name. `ids` has the number of each row's id,
// which is below `id_count`.
LearnedSide learn_side_features(const features::IdColumn& source, const std::vector<uint32_t>& ids,
                                uint32_t id_count,
                                const std::map<std::string, features::Role>& roles);

// A row for each id, with the weights of its traits.
SparseRows compute_trait_weights(const model::SideFeatures& features);

}  // namespace edgefm::rfgf
