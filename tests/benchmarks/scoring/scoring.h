#pragma once

#include "harness/contender.h"

namespace edgefm::benchmarks {

// Adds and checks each of edgefm's variants and batches, and adds the limits of the first.
void add_edgefm(const Workload& workload, const Settings& settings, Contenders& contenders);

// Prints each other shape's time for a multiply-add, over that of the nearest standard shape.
void time_cliffs(const Settings& settings);

// Prints the time from a row of strings to an FM's prediction, beside that of a hash map for each
// field followed by the Eigen loop.
void time_encoding(const Settings& settings);

}  // namespace edgefm::benchmarks
