#pragma once

#include "harness/contender.h"

namespace edgefm::benchmarks {

void print_header(const Settings& settings);

// As CSV, a line for each contender. Otherwise each of edgefm's times is printed with that of the
// fastest peer whose batch is no larger, and with the slower hardware limit.
void print_results(const Contenders& contenders, const Settings& settings);

}  // namespace edgefm::benchmarks
