// NEON with dotprod. The primitives are NEON's, which use sdot where it is enabled.
#pragma once

// The FM kernels have no integer dot products.
#define EDGEFM_INHERITS_FM_KERNELS

#include "simd/neon/backend.h"
