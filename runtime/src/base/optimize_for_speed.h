// Keeps the kernels optimized in a build that has one set of options for all sources. Unoptimized,
// they need tens of kilobytes of stack, and a megabyte of code. Include this before any function.
#pragma once

#ifndef __OPTIMIZE__
#error "edgefm's kernels must be optimized: compile its sources with -O2, -Os or -Og, not -O0"
#endif

#if !defined(EDGEFM_PER_FILE_OPTIONS) && !defined(__clang__)
#pragma GCC optimize("O2")
#endif
