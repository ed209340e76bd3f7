#include "checks.h"

void require_ok(edgefm_status status, const char* call) {
  if (status == EDGEFM_OK) return;
  board_print(call);
  board_print(" gave status ");
  board_print_uint((uint32_t)status);
  board_print("\n");
  board_exit(1);
}

void require_near(float value, float expected, float tolerance, const char* description) {
  const float magnitude = __builtin_fabsf(expected);
  if (__builtin_fabsf(value - expected) <= tolerance * (magnitude > 1 ? magnitude : 1)) return;
  board_print(description);
  board_print(" is ");
  board_print_float(value);
  board_print(", but should be ");
  board_print_float(expected);
  board_print("\n");
  board_exit(1);
}
