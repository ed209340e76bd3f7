/* Encodes rows of six raw values, from an empty edgefm_entries to an edgefm_row. */
#include "case.h"
#include "harness.h"

#define FIELD_COUNT 6

static edgefm_model model;
static uint32_t ids[FIELD_COUNT];
static float values[FIELD_COUNT];
static uint16_t fields[FIELD_COUNT];
static edgefm_entries entries = {
    .ids = ids, .values = values, .fields = fields, .capacity = FIELD_COUNT};
static edgefm_row encoded_row;

static edgefm_status encode_row(uint32_t row) {
  const char* text = &kTexts[row * CASE_TEXT_COUNT * CASE_TEXT_STRIDE];
  edgefm_entries_clear(&entries);
#pragma GCC unroll 6
  for (uint32_t field = 0; field < CASE_TEXT_COUNT; ++field, text += CASE_TEXT_STRIDE) {
    edgefm_encode_text(&model, field, text, &entries);
  }
#if CASE_TEXT_COUNT < FIELD_COUNT
  edgefm_encode_integer(&model, 3, kIntegers[row], &entries);
  edgefm_encode_number(&model, 4, kBucketedNumbers[row], &entries);
  edgefm_encode_number(&model, 5, kScaledNumbers[row], &entries);
#endif
  encoded_row = edgefm_entries_row(&entries);
  return entries.status;
}

int main(void) {
  open_case_model(&model);
  for (uint32_t row = 0; row < CASE_ROW_COUNT; ++row) {
    REQUIRE_OK(encode_row(row));
    require_near((float)encoded_row.count, FIELD_COUNT, 0, "the entry count");
    require_near(encoded_row.fields == NULL, 1, 0, "whether the row omits its fields");
    for (uint32_t i = 0; i < FIELD_COUNT; ++i) {
      require_near((float)ids[i], (float)kIds[row * FIELD_COUNT + i], 0, "an id");
      require_near(values[i], kValues[row * FIELD_COUNT + i], 1e-6F, "a value");
    }
  }
  const Cost cost = measure_each(encode_row, CASE_ROW_COUNT);

  edgefm_entries_clear(&entries);
  REQUIRE_OK(edgefm_encode_text(&model, 0, "a user whom the model has never seen", &entries));
  require_near((float)entries.unknown_count, 1, 0, "the count of unknown values");
  report_cost(cost, sizeof(entries) + sizeof(ids) + sizeof(values) + sizeof(fields));
  return 0;
}
