/* The variables that the manual's C and C++ fragments use without declaring. */
#pragma once

#include <edgefm/edgefm.h>
#include <stdio.h>
#ifdef __cplusplus
#include <edgefm/edgefm.hpp>
#endif

#define MAX_ITEMS 1000
#define SLOT_SIZE 65536

extern edgefm_model model;
extern const void *bytes, *spare_slot;
extern void *scratch, *context;
extern size_t size, scratch_size, context_size, seen_count;
extern edgefm_row user_row;
extern const int64_t seen_ids[];
