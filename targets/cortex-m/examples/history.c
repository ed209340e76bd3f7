/* Recommends films from the owner's latest views, which never leave the device, and keeps that
 * history through a model update. */
#include "check.h"
#include "views.h"
#include "views_retrained.h"

#define HISTORY_CAPACITY 16
#define MAX_FILM_COUNT 256
#define MASK_WORDS EDGEFM_MASK_WORDS(MAX_FILM_COUNT)

/* To keep these through a restart, save `film_ids` and `history.count`. */
static int64_t film_ids[HISTORY_CAPACITY];
static edgefm_history history = {.ids = film_ids, .capacity = HISTORY_CAPACITY};

static views_scratch scratch;
static EDGEFM_ALIGNED unsigned char context[VIEWS_CONTEXT_SIZE];

static void print_top_ten(const edgefm_model* model) {
  EDGEFM_ENTRIES(entries, HISTORY_CAPACITY);
  edgefm_history_encode(model, &history, &entries);
  const edgefm_row row = edgefm_entries_row(&entries);
  check(edgefm_prepare(model, &row, &scratch, sizeof(scratch), context, sizeof(context)));

  uint32_t watched[MASK_WORDS] = {0};
  check(edgefm_history_exclude(model, &history, watched, MASK_WORDS));
  edgefm_ranked best[10];
  edgefm_ranking ranking = {
      .best = best, .capacity = 10, .excluded = watched, .excluded_words = MASK_WORDS};
  check(edgefm_rank(model, context, sizeof(context), &scratch, sizeof(scratch), &ranking));

  board_print("top ten:");
  for (uint32_t index = 0; index < ranking.count; ++index) {
    board_print(" ");
    board_print_uint((uint32_t)best[index].id);
  }
  board_print("\n");
}

int main(void) {
  static edgefm_model model;
  check(edgefm_open(&model, views_bytes, VIEWS_SIZE));
  static const int64_t views[] = {1007, 1027, 1003, 1013, 1043};
  for (size_t index = 0; index < sizeof(views) / sizeof(views[0]); ++index) {
    check(edgefm_history_add(&history, views[index]));
  }
  print_top_ten(&model);

  /* The history holds film ids, so the new model needs no conversion of it. */
  check(edgefm_open(&model, views_retrained_bytes, VIEWS_RETRAINED_SIZE));
  print_top_ten(&model);
  return 0;
}
