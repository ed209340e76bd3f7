/* Replaces a model in the field. Embedded arrays simulate the downloads: invalid
 * images are rejected while version 1 keeps serving, and then retrained version 2 replaces it. */
#include "check.h"
#include "clicks.h"
#include "clicks_retrained.h"
#include "flash.h"
#include "model_slots.h"
#include "ratings.h"

enum { kServingTask }; /* this program's only reader */

static clicks_scratch scratch, update_scratch;
static ModelSlots slots = {.fields_fingerprint = CLICKS_FIELDS_FINGERPRINT,
                           .scratch = &update_scratch,
                           .scratch_size = sizeof(update_scratch)};

static void score_request(void) {
  const edgefm_model* model = edgefm_swap_acquire(&slots.swap, kServingTask);
  EDGEFM_ENTRIES(entries, CLICKS_FIELD_COUNT);
  edgefm_encode_text(model, CLICKS_FIELD_USER, "user7", &entries);
  edgefm_encode_text(model, CLICKS_FIELD_APP, "app12", &entries);
  edgefm_encode_text(model, CLICKS_FIELD_PLACE, "home", &entries);
  edgefm_encode_number(model, CLICKS_FIELD_BATTERY, 0.75, &entries);
  float probability = 0;
  check(edgefm_entries_score(model, &entries, &scratch, sizeof(scratch), &probability));
  const uint32_t version = get_user_version(model);
  edgefm_swap_release(&slots.swap, kServingTask);

  board_print("  version ");
  board_print_uint(version);
  board_print(" scores ");
  board_print_float(probability);
  board_print("\n");
}

static unsigned char* download(const unsigned char* bytes, size_t size, size_t offset) {
  unsigned char* slot = NULL;
  check(slots_begin_download(&slots, &slot));
  flash_write(slot + offset, bytes, size);
  return slot + offset;
}

static void try_update(const char* description, const unsigned char* image,
                       edgefm_status expected) {
  const edgefm_status status = slots_adopt(&slots, image);
  board_print(description);
  board_print(status == EDGEFM_OK ? ": accepted" : ": refused: ");
  if (status != EDGEFM_OK) board_print(edgefm_status_text(status));
  board_print("\n");
  if (status != expected) board_exit(1);
  score_request();
}

static void restart(void) {
  board_print("restart\n");
  check(slots_boot(&slots));
  score_request();
}

int main(void) {
  if (slots_boot(&slots) != EDGEFM_OK) {
    try_update("the factory's model", download(clicks_bytes, CLICKS_SIZE, 0), EDGEFM_OK);
  }

  const unsigned char* next = clicks_retrained_bytes;
  const size_t size = CLICKS_RETRAINED_SIZE;
  try_update("half an image", download(next, size / 2, 0), EDGEFM_ERROR_CHECKSUM);
  restart();

  unsigned char* image = download(next, size, 0);
  const unsigned char flipped = image[size / 2] ^ 1U;
  flash_write(image + size / 2, &flipped, 1);
  try_update("one wrong bit", image, EDGEFM_ERROR_CHECKSUM);

  try_update("a misaligned image", download(next, size, 4), EDGEFM_ERROR_MISALIGNED);
  try_update("other fields", download(ratings_bytes, RATINGS_SIZE, 0), EDGEFM_ERROR_FIELDS_DIFFER);
  try_update("the retrained model", download(next, size, 0), EDGEFM_OK);
  restart();
  return 0;
}
