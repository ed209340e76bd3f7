#ifndef CHECK_H_
#define CHECK_H_

#include <edgefm/edgefm.h>

#include "board.h"

/* Prints `status` and exits, unless it is EDGEFM_OK. */
static inline void check(edgefm_status status) {
  if (status == EDGEFM_OK) return;
  board_print("error ");
  board_print_uint((uint32_t)status);
  board_print(": ");
  board_print(edgefm_status_text(status));
  board_print("\n");
  board_exit(1);
}

#endif /* CHECK_H_ */
