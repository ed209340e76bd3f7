// AVX-512 with VNNI. The primitives are AVX-512's, which use vpdpbusd where it is enabled.
#pragma once

// The FM kernels have no integer dot products.
#define EDGEFM_INHERITS_FM_KERNELS

#include "simd/avx512/backend.h"
