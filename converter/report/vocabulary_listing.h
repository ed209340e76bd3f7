// What `edgefm inspect --vocabulary` prints.
#pragma once

#include <string>

#include "inference/loaded_model.h"

namespace edgefm::report {

// The values of a field's vocabulary in the order of their ids: CSV with the header "value,id", or
// a JSON array of objects with those keys. `field_name` may also be the field's number. Throws an
// Error if the model stores no such values.
std::string format_vocabulary(const inference::LoadedModel& model, const std::string& field_name,
                              bool json);

}  // namespace edgefm::report
