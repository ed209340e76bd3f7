#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/row_batch.h"

namespace edgefm::fm {

// A field's feature for unknown values. It follows the field's other features.
struct UnknownFeature {
  uint32_t first_feature;
  uint32_t feature;
};

// Rows as the training loop takes them, from any source. An entry's id is a feature: these are
// numbered from 0 across all fields, with no gaps.
struct Examples {
  model::RowBatch rows;
  std::vector<float> sample_weights;  // one for each row, with a mean of 1; or empty
  size_t validation_row_count = 0;    // the last rows, which are never trained on
  uint32_t feature_count = 0;
  uint32_t field_count = 0;
  // Each row lists its entries field by field, and those of one field add up to one vector.
  // Otherwise they interact with each other, as in libFM and libffm.
  bool pooled = false;
  std::vector<uint32_t> linear_only_features;  // their factors stay zero
  std::vector<UnknownFeature> unknown_features;

  size_t get_training_row_count() const { return rows.size() - validation_row_count; }
  float get_sample_weight(size_t row) const {
    return sample_weights.empty() ? 1 : sample_weights[row];
  }
};

}  // namespace edgefm::fm
