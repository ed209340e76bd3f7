#pragma once

#include <vector>

#include "inference/loaded_model.h"
#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::testing {

// The model on each kernel path that this processor runs, portable first.
std::vector<inference::LoadedModel> load_on_every_path(const serialize::Image& image);

// One raw score, from scratch of exactly the stated size that is full of NaN.
edgefm_status try_score_raw(const inference::LoadedModel& model, const edgefm_row& row,
                            float* score);
float score_raw(const inference::LoadedModel& model, const edgefm_row& row);

}  // namespace edgefm::testing
