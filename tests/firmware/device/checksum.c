/* Checks that the checksum takes at most 3 instructions for each byte of a model. */
#include "harness.h"

extern const uint8_t case_model[], case_model_end[];

static edgefm_model model;

static edgefm_status open_with_checksum(uint32_t size) {
  return edgefm_open(&model, case_model, size);
}

static edgefm_status open_without_checksum(uint32_t size) {
  return edgefm_open_verified(&model, case_model, size);
}

int main(void) {
  const uint32_t size = (uint32_t)(case_model_end - case_model);
  const uint32_t instructions = measure(open_with_checksum, size).instructions -
                                measure(open_without_checksum, size).instructions;
  board_print_float((float)instructions / (float)size);
  board_print(" instructions a byte\n");
  return instructions > 3 * size;
}
