// Adds users or items to a trained RFGF model, with the vectors that their side features give.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/id_columns.h"
#include "model/float_model.h"

namespace edgefm::features {

// The weight of each of `held`, which are ascending traits: 1 / sqrt(n) for n of one attribute.
std::vector<float> weight_traits(const model::SideFeatures& features,
                                 std::span<const uint32_t> held);

// Appends the ids in `column` that the field `side` lacks, and returns each row's id. A new id's
// vector is the unknown id's, plus its traits. It has those only if `reads_traits`: the table's
// columns that are named like attributes then give them, and a value that is no trait is skipped.
std::vector<uint32_t> append_side_ids(model::FloatModel& model, uint32_t side,
                                      const IdColumn& column, bool reads_traits);

}  // namespace edgefm::features
