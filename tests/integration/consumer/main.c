/* Prints the embedded model's prediction for one row, or the error status. */
#include <stdio.h>

#include "model.h"
#ifdef BOARD
#include "board.h"
#endif

int main(void) {
  static model_scratch scratch;
  const uint32_t ids[] = {10, 114, 184, 187, 192};
  const edgefm_row row = {ids, NULL, NULL, 5};
  edgefm_model model;
  float prediction = 0;
  edgefm_status status = edgefm_open(&model, model_bytes, MODEL_SIZE);
  /* Fails if a compiler option has changed the link or removed a check for NaN. */
  if (status == EDGEFM_OK) status = edgefm_self_test(&model, &scratch, MODEL_SCRATCH_SIZE);
  if (status == EDGEFM_OK) {
    status = edgefm_score(&model, &row, &scratch, MODEL_SCRATCH_SIZE, &prediction);
  }
#ifdef BOARD
  board_print_float(prediction);
#else
  if (status == EDGEFM_OK) {
    printf("%.4f\n", prediction);
  } else {
    printf("status %d: \"%s\"\n", (int)status, edgefm_status_text(status));
  }
#endif
  return 0;
}
