/* Compares a kernel path with the host's portable path, on the file of write_sweep.cpp. */
#ifndef SWEEP_H_
#define SWEEP_H_

#include "edgefm/edgefm.h"

typedef void (*SweepRowCheck)(const edgefm_model* model, const edgefm_row* row,
                              const char* case_name);

/* Scores each model whose parts this build has, and exits at the first difference. Also passes each
 * valid row to `extra_check`, unless that is NULL. Returns the number of rows, or 0 if `path` is
 * unavailable. */
uint32_t run_sweep(const uint8_t* file, edgefm_path path, SweepRowCheck extra_check);

#endif /* SWEEP_H_ */
