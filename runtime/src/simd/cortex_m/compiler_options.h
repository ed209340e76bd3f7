// GCC's optimization options for Cortex-M back ends, as pragmas so that they apply under every
// build system. Include this before the back end's primitives.
#pragma once

#include "base/target.h"

#ifdef EDGEFM_MICROCONTROLLER_GCC
// Scheduling before register allocation hoists loads, which then spill.
#pragma GCC optimize("no-schedule-insns")
#ifdef EDGEFM_TARGET_HELIUM
// Hardware loops and induction variables take registers from the dot products.
#pragma GCC optimize("no-branch-count-reg", "no-ivopts")
#endif
#endif
