// The first include of each source of the bundle. It replaces the options that the runtime needs,
// in a build that has one set of options for all sources.
#pragma once

#if __cplusplus < 202002L
#error "edgefm requires C++20: compile its sources with -std=gnu++20 or later"
#endif

#include "edgefm/config.h"

// With this macro, FlatBuffers includes a header that only AVR's C++ library has.
#undef ARDUINO

// A build that passes -fno-lto and this macro also passes -ffp-contract=off.
#ifndef EDGEFM_WITHOUT_LTO
#ifdef __clang__
#pragma clang fp contract(off)
#else
#pragma GCC optimize("fp-contract=off")
#endif
#endif
