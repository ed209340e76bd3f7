#pragma once

#include <cstdint>
#include <vector>

namespace edgefm::model {

// The training values of one feature whose values were not all 1, in the user's units.
struct FeatureStatistics {
  uint32_t field = 0;  // as in a row: for a model with global ids, the FFM field or else 0
  uint32_t id = 0;
  float low = 0;
  float high = 0;
  float frequency = 0;  // the fraction of the rows that have the feature
};

// Describes the rows that a model was trained on. Only f32 files store it.
struct TrainingStatistics {
  float mean_row_length = 0;  // in entries; 0 unless the rows were sparse
  std::vector<FeatureStatistics> features;
  // By field, then by table row: how often training read it. Empty if unknown. A field that shares
  // an earlier one's factors may have none.
  std::vector<std::vector<float>> row_counts{};
};

}  // namespace edgefm::model
