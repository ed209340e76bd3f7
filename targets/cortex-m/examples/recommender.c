/* Learns the device's owner from their ratings, and recommends ten of 500 films with RFGF. The
 * ratings never leave the device, and survive a restart and an update of the model. */
#include "check.h"
#include "flash.h"
#include "model_slots.h"
#include "rating_log.h"
#include "ratings.h"
#include "ratings_retrained.h"

/* A later model may have more films than this one. */
enum { kTopCount = 10, kMaxFilmCount = 2 * RATINGS_ITEM_COUNT };

static EDGEFM_ALIGNED unsigned char scratch[RATINGS_RECOMMENDER_SCRATCH_SIZE];
static EDGEFM_ALIGNED unsigned char state[RATINGS_FOLD_IN_STATE_SIZE];
static EDGEFM_ALIGNED unsigned char context[RATINGS_CONTEXT_SIZE];
static IN_FLASH unsigned char saved_state[sizeof(state)];

static edgefm_status check_memory(const edgefm_model* candidate) {
  edgefm_recommender_info info;
  edgefm_catalogue_info catalogue;
  edgefm_status status = edgefm_get_recommender_info(candidate, &info);
  if (status == EDGEFM_OK) status = edgefm_get_catalogue_info(candidate, &catalogue);
  if (status != EDGEFM_OK) return status;
  const bool fits = info.state_size <= sizeof(state) && info.scratch_size <= sizeof(scratch) &&
                    edgefm_context_size(candidate) <= sizeof(context) &&
                    catalogue.item_count <= kMaxFilmCount;
  return fits ? EDGEFM_OK : EDGEFM_ERROR_BUFFER_TOO_SMALL;
}

static ModelSlots slots = {.fields_fingerprint = RATINGS_FIELDS_FINGERPRINT,
                           .compatibility = {.item_capacity = kMaxFilmCount},
                           .scratch = scratch,
                           .scratch_size = sizeof(scratch),
                           .check = check_memory};
/* This program's one task both updates and reads, so it needs no edgefm_swap_acquire. */
static const edgefm_model* model;

/* A film that this model lacks stays in the log, for a later model that has it. */
static void fold_in_rating(Rating rating) {
  const edgefm_value film = edgefm_integer(rating.film);
  uint32_t item = 0;
  if (edgefm_find_id(model, EDGEFM_ITEM, &film, &item) != EDGEFM_OK) return;
  check(edgefm_fold_in_add(model, state, sizeof(state), item, rating.stars));
}

static void save_state(void) {
  flash_erase(saved_state, sizeof(saved_state));
  flash_write(saved_state, state, sizeof(state));
}

static void replay_log(void) {
  board_print("replaying the log\n");
  check(edgefm_fold_in_begin(model, state, sizeof(state)));
  Rating rating;
  for (uint32_t position = 0; log_next(&position, &rating);) fold_in_rating(rating);
  save_state();
}

/* Saved state is rejected if it is corrupt, or was made with another model. */
static void restore_state(void) {
  model = edgefm_swap_get_serving(&slots.swap);
  memcpy(state, saved_state, sizeof(state));
  uint32_t count = 0;
  if (edgefm_fold_in_count(model, state, sizeof(state), &count) != EDGEFM_OK) replay_log();
}

static void rate(uint32_t film, float stars) {
  const Rating rating = {film, stars};
  const bool changed = log_has(film);
  /* Erased first, so that losing power now leads to a replay and not to a stale state. */
  flash_erase(saved_state, sizeof(saved_state));
  if (!log_append(rating)) check(EDGEFM_ERROR_BUFFER_TOO_SMALL);
  if (changed) {
    replay_log();
  } else {
    fold_in_rating(rating);
    save_state();
  }
}

static void recommend(void) {
  float user[RATINGS_FACTOR_COUNT + 1];
  const size_t user_size = sizeof(user) / sizeof(user[0]);
  check(edgefm_fold_in_solve(model, state, sizeof(state), NULL, scratch, sizeof(scratch), user,
                             user_size));
  check(edgefm_prepare_new_user(model, user, user_size, context, sizeof(context)));

  uint32_t rated[EDGEFM_MASK_WORDS(kMaxFilmCount)] = {0};
  const uint32_t words = sizeof(rated) / sizeof(rated[0]);
  Rating rating;
  for (uint32_t position = 0; log_next(&position, &rating);) {
    const int64_t film = rating.film;
    check(edgefm_exclude(model, &film, 1, rated, words));
  }
  edgefm_ranked best[kTopCount];
  edgefm_ranking ranking = {
      .best = best, .capacity = kTopCount, .excluded = rated, .excluded_words = words};
  check(edgefm_rank(model, context, sizeof(context), scratch, sizeof(scratch), &ranking));

  board_print("top ten:");
  for (uint32_t index = 0; index < ranking.count; ++index) {
    board_print(" ");
    board_print_uint((uint32_t)best[index].id);
  }
  board_print("\n");
}

static void install(const unsigned char* bytes, size_t size) {
  unsigned char* image = NULL;
  check(slots_begin_download(&slots, &image));
  flash_write(image, bytes, size);
  check(slots_adopt(&slots, image));
  restore_state();
}

int main(void) {
  if (slots_boot(&slots) != EDGEFM_OK) {
    log_erase();
    install(ratings_bytes, RATINGS_SIZE);
  } else {
    restore_state();
  }

  board_print("the owner loves films that end in 3, and dislikes those that end in 8\n");
  for (uint32_t film = 1000; film < 1060; film += 10) {
    rate(film + 3, 5);
    rate(film + 8, 1);
  }
  recommend();

  board_print("restart\n");
  check(slots_boot(&slots));
  restore_state();
  recommend();

  board_print("the owner changes a rating\n");
  rate(1003, 4);
  recommend();

  board_print("a retrained model arrives\n");
  install(ratings_retrained_bytes, RATINGS_RETRAINED_SIZE);
  recommend();
  return 0;
}
