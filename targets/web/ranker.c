/* The functions that ranker.mjs calls. They take and return only numbers, so that JavaScript needs
 * no struct's layout. One instance of the module holds one model. */
#include <edgefm/edgefm.h>
#include <stdlib.h>

#define EXPORTED(type, name) __attribute__((export_name(#name))) type name

enum { kMaxEntryCount = 256, kMaxResultCount = 100 };

static edgefm_model model;
static edgefm_catalogue_info catalogue;
static void* scratch;
static void* context;
static uint32_t ids[kMaxEntryCount];
static float values[kMaxEntryCount];
static uint16_t fields[kMaxEntryCount];
static edgefm_entries entries;
static edgefm_ranked best[kMaxResultCount];
static edgefm_ranking ranking;

/* Traps if the memory cannot grow, which JavaScript sees as an exception. */
EXPORTED(void*, allocate_bytes)(size_t size) {
  void* bytes = aligned_alloc(EDGEFM_ALIGNMENT, (size / EDGEFM_ALIGNMENT + 1) * EDGEFM_ALIGNMENT);
  if (bytes == NULL) abort();
  return bytes;
}

EXPORTED(void, free_bytes)(void* bytes) { free(bytes); }

EXPORTED(const char*, get_status_text)(edgefm_status status) { return edgefm_status_text(status); }

EXPORTED(edgefm_status, open_model)(const void* bytes, size_t size) {
  edgefm_status status = edgefm_open(&model, bytes, size);
  if (status == EDGEFM_OK) status = edgefm_get_catalogue_info(&model, &catalogue);
  if (status != EDGEFM_OK) return status;
  scratch = allocate_bytes(edgefm_rank_scratch_size(&model));
  context = allocate_bytes(edgefm_context_size(&model));
  return EDGEFM_OK;
}

/* NULL past the last field. */
EXPORTED(const char*, get_field_name)(uint32_t field) {
  edgefm_field_info info;
  return edgefm_get_field(&model, field, &info) == EDGEFM_OK ? info.name : NULL;
}

EXPORTED(int, is_item_field)(uint32_t field) {
  for (uint32_t i = 0; i < catalogue.field_count; ++i) {
    if (catalogue.fields[i] == field) return 1;
  }
  return 0;
}

EXPORTED(int, is_text_field)(uint32_t field) {
  edgefm_encoder_info info;
  return edgefm_get_encoder(&model, field, &info) == EDGEFM_OK &&
         info.value_type == EDGEFM_VALUE_TEXT;
}

EXPORTED(void, clear_context)(void) {
  entries =
      (edgefm_entries){.ids = ids, .values = values, .fields = fields, .capacity = kMaxEntryCount};
}

EXPORTED(edgefm_status, encode_text)(uint32_t field, const char* text) {
  return edgefm_encode_text(&model, field, text, &entries);
}

EXPORTED(edgefm_status, encode_number)(uint32_t field, double number) {
  return edgefm_encode_number(&model, field, number, &entries);
}

EXPORTED(edgefm_status, rank_items)(uint32_t count) {
  if (count > kMaxResultCount) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  const size_t scratch_size = edgefm_rank_scratch_size(&model);
  const size_t context_size = edgefm_context_size(&model);
  const edgefm_row row = edgefm_entries_row(&entries);
  ranking = (edgefm_ranking){.best = best, .capacity = count};
  const edgefm_status status =
      edgefm_prepare(&model, &row, scratch, scratch_size, context, context_size);
  if (status != EDGEFM_OK) return status;
  return edgefm_rank(&model, context, context_size, scratch, scratch_size, &ranking);
}

EXPORTED(uint32_t, get_result_count)(void) { return ranking.count; }
EXPORTED(float, get_result_score)(uint32_t rank) { return best[rank].score; }
EXPORTED(int64_t, get_result_id)(uint32_t rank) { return best[rank].id; }

/* NULL if the items have no names. */
EXPORTED(const char*, get_result_name)(uint32_t rank) {
  edgefm_item item;
  return edgefm_get_item(&model, best[rank].index, &item) == EDGEFM_OK ? item.name : NULL;
}
