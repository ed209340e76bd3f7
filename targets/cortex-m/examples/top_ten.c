/* Ranks the catalogue in an embedded model, for one user in one situation. */
#include "check.h"
#include "clicks.h"

static edgefm_model model;
static clicks_scratch scratch;
static EDGEFM_ALIGNED unsigned char context[CLICKS_CONTEXT_SIZE];

int main(void) {
  check(edgefm_open(&model, clicks_bytes, CLICKS_SIZE));

  /* Every field but the app, which the catalogue supplies. */
  EDGEFM_ENTRIES(entries, CLICKS_FIELD_COUNT);
  edgefm_encode_text(&model, CLICKS_FIELD_USER, "user7", &entries);
  edgefm_encode_text(&model, CLICKS_FIELD_PLACE, "home", &entries);
  edgefm_encode_number(&model, CLICKS_FIELD_BATTERY, 0.75, &entries);
  const edgefm_row row = edgefm_entries_row(&entries);
  check(edgefm_prepare(&model, &row, &scratch, sizeof(scratch), context, sizeof(context)));

  edgefm_ranked best[10];
  edgefm_ranking ranking = {.best = best, .capacity = 10};
  check(edgefm_rank(&model, context, sizeof(context), &scratch, sizeof(scratch), &ranking));
  for (uint32_t index = 0; index < ranking.count; ++index) {
    edgefm_item app;
    check(edgefm_get_item(&model, best[index].index, &app));
    board_print(app.name);
    board_print(",");
    board_print_float(best[index].score);
    board_print("\n");
  }
  return 0;
}
