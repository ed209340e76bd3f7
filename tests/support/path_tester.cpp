#include "support/path_tester.h"

#include <cstring>

namespace edgefm::testing {

std::vector<inference::LoadedModel> load_on_every_path(const serialize::Image& image) {
  std::vector<inference::LoadedModel> models;
  inference::LoadedModel model(image, "model");
  for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
    if (edgefm_set_path(model.get(), path) == EDGEFM_OK) models.push_back(model);
  }
  return models;
}

edgefm_status try_score_raw(const inference::LoadedModel& model, const edgefm_row& row,
                            float* score) {
  // Misaligned to the cache line, so that realignment consumes the most scratch.
  const size_t size = edgefm_scratch_size(model.get());
  AlignedBytes scratch(size + EDGEFM_ALIGNMENT);
  std::memset(scratch.data(), 0xFF, scratch.size());
  return edgefm_score_raw(model.get(), &row, scratch.data() + EDGEFM_ALIGNMENT, size, score);
}

float score_raw(const inference::LoadedModel& model, const edgefm_row& row) {
  float score = 0;
  if (const edgefm_status status = try_score_raw(model, row, &score))
    throw inference::RowError(0, status);
  return score;
}

}  // namespace edgefm::testing
