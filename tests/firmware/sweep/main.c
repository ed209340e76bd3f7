/* Runs the sweep on the one path that this core should have. */
#include "harness.h"
#include "sweep.h"

/* The sweep's file, which model.S.in includes as it would a model. */
extern const uint8_t case_model[];

#if defined(__ARM_FEATURE_MVE)
#define EXPECTED_PATH EDGEFM_PATH_HELIUM
#elif !defined(__ARM_FP)
#define EXPECTED_PATH EDGEFM_PATH_FIXED_POINT
#elif defined(__ARM_FEATURE_DSP)
#define EXPECTED_PATH EDGEFM_PATH_DSP
#else
#define EXPECTED_PATH EDGEFM_PATH_PORTABLE
#endif

int main(void) {
  require_near(edgefm_built_parts() == (1U << EDGEFM_PART_COUNT) - 1 ? 1 : 0, 1, 0,
               "whether the runtime has every part");
  const uint32_t row_count = run_sweep(case_model, EXPECTED_PATH, NULL);
  board_print_uint(row_count);
  board_print(" rows agree with the portable path\n");
  return row_count == 0;
}
