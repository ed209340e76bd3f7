// `edgefm diff` and `edgefm patch`. On failure, both throw an Error and write nothing.
#pragma once

#include <cstdint>
#include <string>

namespace edgefm::convert {

struct PatchSizes {
  uint64_t patch_size = 0;
  uint64_t model_size = 0;  // of the model that the patch produces
};

PatchSizes write_patch(const std::string& old_path, const std::string& new_path,
                       const std::string& output_path);

// Runs the code that a device does.
PatchSizes write_patched_model(const std::string& old_path, const std::string& patch_path,
                               const std::string& output_path);

}  // namespace edgefm::convert
