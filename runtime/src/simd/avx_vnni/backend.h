// AVX2 with AVX-VNNI. The primitives are AVX2's, which use vpdpbusd where it is enabled.
#pragma once

// The FM kernels have no integer dot products, and an FFM's are not accumulated.
#define EDGEFM_INHERITS_FM_KERNELS
#define EDGEFM_INHERITS_FFM_KERNELS

#include "simd/avx2/backend.h"
