#pragma once

#include <cstdint>

#include "convert/options.h"
#include "model/float_model.h"

namespace edgefm::convert {

// For RFGF: appends the items of --items that the model lacks, if that file has a column for one of
// the model's item attributes. Returns their number.
uint32_t append_new_items(model::FloatModel& model, const ConvertOptions& options);

}  // namespace edgefm::convert
