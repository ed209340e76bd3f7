#pragma once

#include <cstdint>

#include "model/float_model.h"

namespace edgefm::testing {

// A tiny FM with encoders: "user" takes text, "item" takes integers and "price" is dense.
model::FloatModel make_shop_model(uint32_t k = 4);

// The same with a logistic link, a default price of 15, a catalogue of both items, and one
// self-test row: "bo", item 20 and that price.
model::FloatModel make_self_tested_shop_model();

}  // namespace edgefm::testing
