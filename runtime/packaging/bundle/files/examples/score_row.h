/* Opens the example's model and scores one row. model.c and model.h are from `edgefm embed`. */
#ifndef SCORE_ROW_H_
#define SCORE_ROW_H_

#include "model.h"

/* On success, `prediction` is about 0.988. */
static inline edgefm_status score_example_row(float* prediction) {
  static edgefm_model model;
  static model_scratch scratch;
  static const uint32_t ids[] = {10, 114, 184, 187, 192};
  const edgefm_row row = {ids, NULL, NULL, 5};
  edgefm_status status = edgefm_open(&model, model_bytes, MODEL_SIZE);
  if (status == EDGEFM_OK) status = edgefm_self_test(&model, &scratch, sizeof(scratch));
  if (status != EDGEFM_OK) return status;
  return edgefm_score(&model, &row, &scratch, sizeof(scratch), prediction);
}

#endif /* SCORE_ROW_H_ */
