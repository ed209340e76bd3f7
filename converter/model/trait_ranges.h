// The ranges that a numeric attribute is divided into.
#pragma once

#include <span>
#include <vector>

#include "model/recommender.h"

namespace edgefm::model {

// A value that fewer users than this share could identify them.
constexpr size_t kMinSharingUsers = 5;

// One trait for each of the ascending lower bounds, of which the first is -infinity.
std::vector<Trait> make_range_traits(std::span<const float> lows);

// Rounds `bound` down to a multiple of the greatest power of ten that is at most `max_step`.
float round_range_bound(float bound, double max_step);

}  // namespace edgefm::model
