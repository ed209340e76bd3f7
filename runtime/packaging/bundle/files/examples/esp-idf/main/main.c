#include <stdio.h>

#include "score_row.h"

void app_main(void) {
  float prediction = 0;
  const edgefm_status status = score_example_row(&prediction);
  if (status == EDGEFM_OK) {
    printf("prediction: %.4f\n", (double)prediction);
  } else {
    printf("error: %s\n", edgefm_status_text(status));
  }
}
