// Distinguishes xLearn's optimizers by the factors that they produce.
#pragma once

#include <cstdint>
#include <span>

namespace edgefm::importers {

// xLearn initializes the factors from a fixed random sequence. sgd and adagrad add their updates to
// those values, whereas ftrl recomputes each factor from its gradients. Returns whether the trained
// vectors, of `k` factors each and in the file's order, still correlate with that sequence.
bool retains_initial_factors(std::span<const float> factors, uint32_t k);

}  // namespace edgefm::importers
