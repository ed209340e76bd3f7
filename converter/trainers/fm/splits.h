// Divides the rows between training and validation.
#pragma once

#include <cstdint>
#include <vector>

#include "trainers/fm/examples.h"

namespace edgefm::fm {

// Row indices.
struct Split {
  std::vector<uint32_t> training;
  std::vector<uint32_t> held_out;
};

// One split if the examples have validation rows. Otherwise up to five, which each hold out a
// different `validation_fraction` of the rows, or none if that is less than a row.
//
// Rows with equal features stay on one side, or else validation would reward memorizing them.
// The exception is where features repeat by chance, as they then also will in new rows.
std::vector<Split> make_splits(const Examples& examples, double validation_fraction, uint64_t seed);

}  // namespace edgefm::fm
