/* Updates a model with a patch that arrives in small packets. Version 1 keeps serving through a
 * power cut and a corrupt packet. Then version 2 replaces it, and refuses the same patch. */
#include "check.h"
#include "flash.h"
#include "model_slots.h"
#include "plays.h"

enum { kServingTask }; /* this program's only reader */
enum { kPacketSize = 20 };

/* The simulated download. */
static const unsigned char patch_bytes[] = {
#include "plays_patch.inc"
};

static plays_scratch scratch, update_scratch;
static ModelSlots slots = {.fields_fingerprint = PLAYS_FIELDS_FINGERPRINT,
                           .compatibility = {.item_capacity = 1024},
                           .scratch = &update_scratch,
                           .scratch_size = sizeof(update_scratch)};

static void score_request(void) {
  const edgefm_model* model = edgefm_swap_acquire(&slots.swap, kServingTask);
  EDGEFM_ENTRIES(entries, PLAYS_FIELD_COUNT);
  edgefm_encode_text(model, PLAYS_FIELD_USER, "user7", &entries);
  edgefm_encode_integer(model, PLAYS_FIELD_SONG, 7012, &entries);
  float probability = 0;
  check(edgefm_entries_score(model, &entries, &scratch, sizeof(scratch), &probability));
  board_print("  version ");
  board_print_uint(get_user_version(model));
  edgefm_swap_release(&slots.swap, kServingTask);
  board_print(" scores ");
  board_print_float(probability);
  board_print("\n");
}

static int write_page(void* slot, uint32_t offset, const void* bytes, uint32_t size) {
  flash_write((unsigned char*)slot + offset, bytes, size);
  return 0;
}

/* Erases the spare slot, and returns it. */
static unsigned char* begin_update(edgefm_patch* patch) {
  unsigned char* slot = NULL;
  check(slots_begin_download(&slots, &slot));
  const edgefm_storage serving = edgefm_map_storage(slots_get_serving_bytes(&slots), SLOT_SIZE);
  const edgefm_storage spare = {.write = write_page, .context = slot, .size = SLOT_SIZE};
  check(edgefm_patch_begin(patch, &serving, &spare));
  return slot;
}

/* Receives the first `size` bytes of the patch, with one wrong bit at `corrupt_offset`. */
static edgefm_status receive_packets(edgefm_patch* patch, size_t size, size_t corrupt_offset) {
  edgefm_status status = EDGEFM_OK;
  for (size_t offset = 0; offset < size && status == EDGEFM_OK; offset += kPacketSize) {
    unsigned char packet[kPacketSize];
    const size_t packet_size = size - offset < kPacketSize ? size - offset : kPacketSize;
    for (size_t i = 0; i < packet_size; ++i) {
      packet[i] = patch_bytes[offset + i] ^ (offset + i == corrupt_offset);
    }
    status = edgefm_patch_feed(patch, packet, packet_size);
  }
  return status;
}

static void try_update(const char* description, size_t corrupt_offset) {
  edgefm_patch patch;
  const unsigned char* slot = begin_update(&patch);
  edgefm_status status = receive_packets(&patch, sizeof(patch_bytes), corrupt_offset);
  if (status == EDGEFM_OK) status = edgefm_patch_finish(&patch);
  if (status == EDGEFM_OK) status = slots_adopt(&slots, slot);
  board_print(description);
  board_print(status == EDGEFM_OK ? ": accepted" : ": refused: ");
  if (status != EDGEFM_OK) board_print(edgefm_status_text(status));
  board_print("\n");
  score_request();
}

static void cut_power_during_update(void) {
  edgefm_patch patch;
  begin_update(&patch);
  check(receive_packets(&patch, sizeof(patch_bytes) / 2, SIZE_MAX));
  board_print("restart after half the patch\n");
  check(slots_boot(&slots));
  score_request();
}

int main(void) {
  if (slots_boot(&slots) != EDGEFM_OK) {
    unsigned char* slot = NULL;
    check(slots_begin_download(&slots, &slot));
    flash_write(slot, plays_bytes, PLAYS_SIZE);
    check(slots_adopt(&slots, slot));
  }
  board_print("a patch of ");
  board_print_uint(sizeof(patch_bytes));
  board_print(" bytes for a model of ");
  board_print_uint(PLAYS_SIZE);
  board_print("\n");
  score_request();

  cut_power_during_update();
  try_update("one wrong bit", sizeof(patch_bytes) / 2);
  try_update("the patch", SIZE_MAX);
  try_update("the same patch again", SIZE_MAX);
  return 0;
}
