// NEON with i8mm, whose matrix instruction serves batches through an MLP.
#pragma once

#define EDGEFM_INHERITS_FM_KERNELS
#define EDGEFM_INHERITS_FFM_KERNELS

#include "simd/neon/backend.h"
#include "simd/neon_i8mm/tile_dots.h"
