/* Encodes, scores and ranks with a model in SPI flash that is larger than the program's RAM. */
#include "check.h"
#include "plays.h"
#include "spi_flash.h"

static SpiFlash flash = {.contents = plays_bytes, .size = PLAYS_SIZE};
static edgefm_external_model model;
/* `edgefm inspect` prints the size that a model needs. The rest is for later models. */
static EDGEFM_ALIGNED unsigned char model_ram[3 * 1024];
static plays_scratch scratch;
static EDGEFM_ALIGNED unsigned char context[PLAYS_CONTEXT_SIZE];

static void print_traffic(const char* step) {
  board_print(step);
  board_print(": ");
  board_print_uint(flash.read_count);
  board_print(" reads, ");
  board_print_uint(flash.transferred_size);
  board_print(" bytes\n");
  flash.read_count = flash.transferred_size = 0;
}

static void open_model(void) {
  const edgefm_storage storage = spi_flash_get_storage(&flash);
  edgefm_verification verification = {0};
  /* Other work can run between the slices. */
  while (!verification.done) check(edgefm_verify_slice(&storage, 4096, &verification));
  print_traffic("verify");
  check(edgefm_external_open(&model, &storage, NULL, model_ram, sizeof(model_ram)));
  print_traffic("open");
}

static void print_top_ten(const edgefm_entries* entries) {
  const edgefm_row row = edgefm_entries_row(entries);
  check(edgefm_external_prepare(&model, &row, &scratch, sizeof(scratch), context, sizeof(context)));
  edgefm_ranked best[10];
  edgefm_ranking ranking = {.best = best, .capacity = 10};
  check(
      edgefm_external_rank(&model, context, sizeof(context), &scratch, sizeof(scratch), &ranking));
  print_traffic("rank");
  board_print("top ten:");
  for (uint32_t index = 0; index < ranking.count; ++index) {
    board_print(" ");
    board_print_uint((uint32_t)best[index].id);
  }
  board_print("\n");
}

int main(void) {
  open_model();

  EDGEFM_ENTRIES(entries, PLAYS_FIELD_COUNT);
  const edgefm_value user = edgefm_text("user7");
  check(edgefm_external_encode(&model, PLAYS_FIELD_USER, &user, NULL, 1, &entries));
  print_traffic("encode the user");
  print_top_ten(&entries);

  const edgefm_value song = edgefm_integer(7012);
  check(edgefm_external_encode(&model, PLAYS_FIELD_SONG, &song, NULL, 1, &entries));
  print_traffic("encode the song");
  float probability = 0;
  check(edgefm_external_entries_score(&model, &entries, &scratch, sizeof(scratch), &probability));
  print_traffic("score");
  board_print("probability ");
  board_print_float(probability);

  flash.is_disconnected = 1;
  const edgefm_status status =
      edgefm_external_entries_score(&model, &entries, &scratch, sizeof(scratch), &probability);
  board_print("\nwithout the chip: ");
  board_print(edgefm_status_text(status));
  board_print("\n");
  return status == EDGEFM_ERROR_IO ? 0 : 1;
}
