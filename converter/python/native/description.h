#pragma once

#include "model/float_model.h"
#include "native/bindings.h"

namespace edgefm::python {

// Copies an edgefm.description.Description.
model::FloatModel read_description(nb::handle description);

}  // namespace edgefm::python
