#pragma once

#include <optional>

#include "inference/loaded_model.h"

// In tests/simde.
void edgefm_emulate_vnni(edgefm_model* model);

namespace edgefm::testing {

// An int8 DeepFM on the AVX-VNNI kernels. Nothing unless there are SIMDe and AVX2.
inline std::optional<inference::LoadedModel> load_on_emulated_vnni(
    [[maybe_unused]] const serialize::Image& image) {
#ifdef EDGEFM_HAS_EMULATED_VNNI
  inference::LoadedModel model(image, "model");
  if (edgefm_set_path(model.get(), EDGEFM_PATH_AVX2) == EDGEFM_OK) {
    edgefm_emulate_vnni(model.get());
    return model;
  }
#endif
  return std::nullopt;
}

}  // namespace edgefm::testing
