/* Learns a new user, and compares with the host. The cost is of all the ratings and one solve. */
#include "case.h"
#include "harness.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static edgefm_model model;
static EDGEFM_ALIGNED uint8_t state[CASE_STATE_SIZE];
static EDGEFM_ALIGNED uint8_t scratch[CASE_SCRATCH_SIZE];
static float user[COUNT(kUser)];

static edgefm_status fold_in_ratings(uint32_t rating_count) {
  edgefm_status status = edgefm_fold_in_begin(&model, state, sizeof(state));
  for (uint32_t i = 0; i < rating_count && status == EDGEFM_OK; ++i) {
    status = edgefm_fold_in_add(&model, state, sizeof(state), kItems[i], kRatings[i]);
  }
  if (status != EDGEFM_OK) return status;
  return edgefm_fold_in_solve(&model, state, sizeof(state), NULL, scratch, sizeof(scratch), user,
                              COUNT(user));
}

int main(void) {
  open_case_model(&model);
  const Cost cost = measure(fold_in_ratings, COUNT(kRatings));
  for (uint32_t i = 0; i < COUNT(user); ++i) require_near(user[i], kUser[i], 1e-4F, "a factor");
  for (uint32_t item = 0; item < COUNT(kPredictions); ++item) {
    float prediction = 0;
    REQUIRE_OK(edgefm_score_new_user(&model, user, COUNT(user), item, &prediction));
    require_near(prediction, kPredictions[item], 1e-4F, "a prediction");
  }
  report_cost(cost, sizeof(state) + sizeof(scratch) + sizeof(user));
  return 0;
}
