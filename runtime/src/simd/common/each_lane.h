// For back ends that emulate a vector with four scalars.
#pragma once

#include "table_rows.h"

// Returns the `Floats` whose lane `i` is `expression`. Unrolled, so that lanes stay in registers.
#define EDGEFM_EACH_LANE(expression)                                                              \
  const auto lane = [&]([[maybe_unused]] uint32_t i) EDGEFM_INLINE_LAMBDA { return expression; }; \
  return {                                                                                        \
    {                                                                                             \
      lane(0), lane(1), lane(2), lane(3)                                                          \
    }                                                                                             \
  }
