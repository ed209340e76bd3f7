// Whether a model can replace the one that a device's firmware was built for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "inference/loaded_model.h"

namespace edgefm::convert {

// The names of EDGEFM_PART_* bits, as the build option EDGEFM_PARTS takes them.
std::vector<std::string> list_part_names(uint32_t parts);

// The fingerprints and the user's version.
edgefm_deployment_info get_deployment_info(const inference::LoadedModel& model);

// A number of bytes that a caller allocates for a model.
struct MemoryRequirement {
  const char* name;  // such as "batch scratch"
  size_t bytes;
};

// One for each family of calls that the model supports.
std::vector<MemoryRequirement> list_memory_requirements(const inference::LoadedModel& model);

// Throws an Error that lists every reason why `next` cannot replace `deployed`: a difference that
// edgefm_check_compatibility finds, further parts, or more memory. Otherwise returns notes.
std::vector<std::string> require_compatible(const inference::LoadedModel& next,
                                            const inference::LoadedModel& deployed,
                                            const std::string& deployed_path,
                                            const edgefm_compatibility_options& options = {});

}  // namespace edgefm::convert
