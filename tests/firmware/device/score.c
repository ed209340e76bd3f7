/* Scores rows one at a time, from ids to the raw score, and compares with the host. */
#include "case.h"
#include "harness.h"

static edgefm_model model;
static EDGEFM_ALIGNED uint8_t scratch[CASE_SCRATCH_SIZE + 1];
static float scores[CASE_ROW_COUNT];

static edgefm_status score_row(uint32_t row) {
  return edgefm_score_raw(&model, &kRows[row], scratch, CASE_SCRATCH_SIZE, &scores[row]);
}

int main(void) {
  open_case_model(&model);
  require_near((float)edgefm_scratch_size(&model), CASE_SCRATCH_SIZE, 0, "the scratch size");
  /* 0xFF bytes are NaNs, so reading uninitialized scratch corrupts the score. */
  for (volatile uint8_t* byte = scratch; byte != scratch + sizeof(scratch); ++byte) *byte = 0xFF;

  const Cost cost = measure_each(score_row, CASE_ROW_COUNT);
  require_near(scratch[CASE_SCRATCH_SIZE], 0xFF, 0, "the byte after the scratch");
  for (uint32_t row = 0; row < CASE_ROW_COUNT; ++row) {
    require_near(scores[row], kRawScores[row], CASE_TOLERANCE, "a raw score");
    float prediction = 0;
    REQUIRE_OK(edgefm_score(&model, &kRows[row], scratch, CASE_SCRATCH_SIZE, &prediction));
    require_near(prediction, kPredictions[row], CASE_TOLERANCE, "a prediction");
  }
  /* edgefm_self_test relies on this for every model. */
  const edgefm_row invalid_row = {(const uint32_t[]){UINT32_MAX},
                                  (const float[]){__builtin_nanf("")}, (const uint16_t[]){0}, 1};
  require_near((float)edgefm_score_raw(&model, &invalid_row, scratch, CASE_SCRATCH_SIZE, scores),
               EDGEFM_ERROR_NOT_FINITE, 0, "the status for NaN in an entry with an unknown id");
  report_cost(cost, CASE_SCRATCH_SIZE);
  return 0;
}
