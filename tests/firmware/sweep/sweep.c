#include "sweep.h"

#include "checks.h"
#include "records.h"
#include "sweep_score.h"

static const uint8_t* cursor;
static edgefm_model model;
static EDGEFM_ALIGNED uint8_t scratch[SWEEP_SCRATCH_SIZE + 1];

static const void* read_section(size_t size) {
  const void* part = cursor;
  cursor += (size + SWEEP_ALIGNMENT - 1) / SWEEP_ALIGNMENT * SWEEP_ALIGNMENT;
  return part;
}

static void check_row(const SweepCase* sweep_case, SweepRowCheck extra_check) {
  const SweepRow* expected = read_section(sizeof(SweepRow));
  edgefm_row row = {.ids = read_section(4U * expected->count), .count = expected->count};
  if (expected->has_values) row.values = read_section(4U * expected->count);
  if (expected->has_fields) row.fields = read_section(2U * expected->count);

  /* 0xFF bytes are NaNs, so reading uninitialized scratch corrupts the score. */
  const size_t size = get_sweep_scratch_size(&model);
  for (volatile uint8_t* byte = scratch; byte <= scratch + size; ++byte) *byte = 0xFF;
  float score = 0;
  const edgefm_status status = sweep_score(&model, &row, scratch, &score);
  if (status != expected->status || scratch[size] != 0xFF) {
    board_print(sweep_case->name);
    board_print(": wrong status, or a write past the scratch. ");
    require_ok(status, "Scoring");
    board_exit(1);
  }
  if (status != EDGEFM_OK) return;
  require_near(score, expected->raw, sweep_case->tolerance, sweep_case->name);
  REQUIRE_OK(edgefm_predict_from_raw(&model, expected->raw, &score));
  require_near(score, expected->prediction, 5e-7F, "a prediction");
  if (extra_check != NULL) extra_check(&model, &row, sweep_case->name);
}

static void skip_row(void) {
  const SweepRow* row = read_section(sizeof(SweepRow));
  read_section(4U * row->count);
  if (row->has_values) read_section(4U * row->count);
  if (row->has_fields) read_section(2U * row->count);
}

/* Whether `status` names a part that this build omits. */
static int is_omitted_part(edgefm_status status) {
  const uint32_t part_index = (uint32_t)(status - EDGEFM_ERROR_NEEDS_FM);
  return part_index < EDGEFM_PART_COUNT && (edgefm_built_parts() >> part_index & 1U) == 0;
}

uint32_t run_sweep(const uint8_t* file, edgefm_path path, SweepRowCheck extra_check) {
  cursor = file;
  uint32_t row_count = 0;
  for (const SweepCase* sweep_case;
       (sweep_case = read_section(sizeof(SweepCase)))->model_size != 0;) {
    const edgefm_status status =
        edgefm_open(&model, read_section(sweep_case->model_size), sweep_case->model_size);
    if (is_omitted_part(status)) {
      for (uint32_t i = 0; i < sweep_case->row_count; ++i) skip_row();
      continue;
    }
    require_ok(status, sweep_case->name);
    if (edgefm_set_path(&model, path) != EDGEFM_OK) return 0;
    for (uint32_t i = 0; i < sweep_case->row_count; ++i) check_row(sweep_case, extra_check);
    row_count += sweep_case->row_count;
  }
  return row_count;
}
