#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/matrix.h"
#include "model/row_batch.h"

namespace edgefm::model {

// Items to rank.
struct Catalogue {
  // Distinct ids that the caller chooses. If all are canonical decimal integers they are stored as
  // integers.
  std::vector<std::string> ids;
  RowBatch rows;
  // Store each item's contribution to an MLP's first layer: faster, but costs one number per unit
  // and item.
  bool first_layer = true;
  // Typical contexts, for which the items are ordered and their score bounds are tightest. Without
  // any, every scan scores all items. Rankings do not depend on them.
  RowBatch sample_contexts{};
  // Store score bounds even if they would skip few items for `sample_contexts`.
  bool forces_bounds = false;
  // If not empty, the item index at each position of a catalogue with score bounds.
  std::vector<uint32_t> fixed_order{};
  // If not 0, an MLP scores only this many items: the best by the linear and FM terms plus an
  // estimate of the MLP's term. No first layer is then stored. For item i the estimate is
  // `mlp_intercepts[i]`, plus the product of row i of `mlp_slopes`, if any, and the query vector.
  uint32_t shortlist_length = 0;
  std::vector<float> mlp_intercepts{};
  Matrix mlp_slopes{};
  // Read each item's row from its field's table instead of storing a copy. See find_shared_field.
  bool shares_rows = false;
};

}  // namespace edgefm::model
