#pragma once

#include <cstdint>

#include "model/float_model.h"

namespace edgefm::testing {

// An RFGF model with random weights, for ratings from 1 to 5. The raw id of user or item i is
// 100 + i, and the unknown one comes after them. Users have an "age" (under 18, 18 to <35, or
// 35 or more) and a "gender" (F or M); items have up to three of five values of "genre".
model::FloatModel make_random_recommender(uint32_t users, uint32_t items, uint32_t k,
                                          uint32_t seed);

}  // namespace edgefm::testing
