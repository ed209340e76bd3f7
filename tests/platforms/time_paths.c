/* usage: time_CASE MODEL_FILE
 * Prints the nanoseconds that a firmware case takes for each row or item on the portable path and
 * on the selected one, and their ratio. Each is the minimum of many short, interleaved runs. */
#include <stdio.h>
#include <time.h>

#include "case.h"
#include "hosted.h"

enum { kRunCount = 300, kCallsPerRun = 8 };

static edgefm_model model;
static EDGEFM_ALIGNED uint8_t scratch[1 << 16];

/* Returns the error of one score, and sets `count` to the number of rows or items. */
static float run_workload(uint32_t* count) {
#ifdef CASE_ITEM_COUNT
  static EDGEFM_ALIGNED uint8_t context[CASE_CONTEXT_SIZE];
  edgefm_ranked best[10];
  edgefm_ranking ranking = {.best = best, .capacity = 10, .raw = 1};
  REQUIRE_OK(edgefm_prepare(&model, kContexts, scratch, sizeof(scratch), context, sizeof(context)));
  REQUIRE_OK(edgefm_rank(&model, context, sizeof(context), scratch, sizeof(scratch), &ranking));
  *count = CASE_ITEM_COUNT;
  return best[0].score - kBestScores[0];
#else
  float scores[CASE_ROW_COUNT];
  REQUIRE_OK(
      edgefm_score_batch_raw(&model, kRows, CASE_ROW_COUNT, scratch, sizeof(scratch), scores));
  *count = CASE_ROW_COUNT;
  return scores[CASE_ROW_COUNT - 1] - kRawScores[CASE_ROW_COUNT - 1];
#endif
}

static double read_nanoseconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)(now.tv_sec % 1000000) * 1e9 + (double)now.tv_nsec;
}

int main(__attribute__((unused)) int argc, char** argv) {
  size_t size = 0;
  const uint8_t* file = read_file(argv[1], &size);
  REQUIRE_OK(edgefm_open(&model, file, size));
  const edgefm_path paths[] = {EDGEFM_PATH_PORTABLE, edgefm_get_path(&model)};
  double minima[] = {1e30, 1e30};
  for (int run = 0; run < 2 * kRunCount; ++run) {
    REQUIRE_OK(edgefm_set_path(&model, paths[run % 2]));
    uint32_t count = 0;
    const double start = read_nanoseconds();
    for (int call = 0; call < kCallsPerRun; ++call)
      require_near(run_workload(&count), 0, 0.01F, "the difference from the host's score");
    const double duration = (read_nanoseconds() - start) / (kCallsPerRun * count);
    if (duration > 0 && duration < minima[run % 2]) minima[run % 2] = duration;
  }
  printf("%.1f %.1f %.2f\n", minima[0], minima[1], minima[0] / minima[1]);
  return 0;
}
