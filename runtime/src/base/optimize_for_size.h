// Sets -Os on a microcontroller, whatever the flags. Include this first in a file whose code runs
// once per model, or is no slower with it.
// It has no include guard, because a precompiled header does not restore the options.

#include "base/target.h"

#ifdef EDGEFM_MICROCONTROLLER_GCC
// The second option keeps a short loop from linking memset.
#pragma GCC optimize("Os", "no-tree-loop-distribute-patterns")
#endif
