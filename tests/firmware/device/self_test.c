/* Runs the self-test of a model with encoders and a catalogue, whose cost is reported, and checks
 * omitted fields and failed encodings with 32-bit pointers. */
#include "case.h"
#include "harness.h"

static edgefm_model model;

static edgefm_status run_self_test(uint32_t scratch_size) {
  return edgefm_self_test(&model, NULL, scratch_size);
}

static void require_row_status(const edgefm_entries* entries, edgefm_status expected) {
  const edgefm_row row = edgefm_entries_row(entries);
  float prediction = 0;
  require_near((float)edgefm_score(&model, &row, NULL, 0, &prediction), (float)expected, 0,
               "the status of scoring the row");
}

int main(void) {
  open_case_model(&model);
  const Cost cost = measure(run_self_test, 0);

  EDGEFM_ENTRIES(entries, 3);
  REQUIRE_OK(edgefm_encode_text(&model, 0, "bo", &entries));
  REQUIRE_OK(edgefm_encode_integer(&model, 1, 20, &entries));
  float prediction = 0;
  REQUIRE_OK(edgefm_entries_score(&model, &entries, NULL, 0, &prediction));
  require_near(prediction, CASE_PREDICTION, 0.001F, "the prediction with the default price");
  require_row_status(&entries, EDGEFM_ERROR_MISSING_VALUE);
  edgefm_encode_integer(&model, 1, 10, &entries);
  require_row_status(&entries, EDGEFM_ERROR_DUPLICATE_FIELD);
  report_cost(cost, 0);
  return 0;
}
