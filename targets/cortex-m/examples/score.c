/* Minimal firmware: opens an embedded model and scores one row of raw values.
 * clicks.h comes from `edgefm embed clicks.efm -o clicks.c`. */
#include "check.h"
#include "clicks.h"

static edgefm_model model;
static clicks_scratch scratch;

int main(void) {
  check(edgefm_open(&model, clicks_bytes, CLICKS_SIZE));

  EDGEFM_ENTRIES(entries, CLICKS_FIELD_COUNT);
  edgefm_encode_text(&model, CLICKS_FIELD_USER, "user7", &entries);
  edgefm_encode_text(&model, CLICKS_FIELD_APP, "app12", &entries);
  edgefm_encode_text(&model, CLICKS_FIELD_PLACE, "home", &entries);
  edgefm_encode_number(&model, CLICKS_FIELD_BATTERY, 0.75, &entries);

  float probability = 0;
  check(edgefm_entries_score(&model, &entries, &scratch, sizeof(scratch), &probability));
  board_print_float(probability);
  board_print("\n");
  return 0;
}
