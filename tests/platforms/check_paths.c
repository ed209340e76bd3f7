/* usage: check_paths SWEEP_FILE
 * Runs the firmware tests' sweep on every available path, and prints the paths' names. */
#include <stdio.h>

#include "hosted.h"
#include "sweep.h"

/* A batch's scores must equal the single row's. Its length leaves a partial tile on every path. */
static void check_batch(const edgefm_model* model, const edgefm_row* row, const char* case_name) {
  enum { kRowCount = 19 };
  static EDGEFM_ALIGNED uint8_t scratch[1 << 16];
  edgefm_row rows[kRowCount];
  for (int i = 0; i < kRowCount; ++i) rows[i] = *row;
  float expected = 0;
  float scores[kRowCount];
  require_ok(edgefm_score_raw(model, row, scratch, sizeof(scratch), &expected), case_name);
  require_ok(edgefm_score_batch_raw(model, rows, kRowCount, scratch, sizeof(scratch), scores),
             case_name);
  for (int i = 0; i < kRowCount; ++i) require_near(scores[i], expected, 0, case_name);
}

int main(__attribute__((unused)) int argc, char** argv) {
  size_t size = 0;
  const uint8_t* file = read_file(argv[1], &size);
  for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
    if (run_sweep(file, path, check_batch) != 0) printf("%s ", edgefm_path_name(path));
  }
  return 0;
}
