#pragma once

#include "format.h"

namespace edgefm::quantize {

// Whichever of `a` and `b` has more bits per factor.
constexpr format::Precision select_wider_precision(format::Precision a, format::Precision b) {
  return format::get_traits(a).bits >= format::get_traits(b).bits ? a : b;
}

}  // namespace edgefm::quantize
