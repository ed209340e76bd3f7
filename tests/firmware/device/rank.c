/* Ranks a catalogue, and compares with the host. Instructions are per candidate, with preparation
 * and selection included. */
#include "case.h"
#include "harness.h"

enum { kTopCount = sizeof(kBestScores) / sizeof(kBestScores[0]) };

static edgefm_model model;
static EDGEFM_ALIGNED uint8_t scratch[CASE_SCRATCH_SIZE + 1];
static EDGEFM_ALIGNED uint8_t context[CASE_CONTEXT_SIZE];
static edgefm_ranked best[kTopCount];
static edgefm_ranking ranking = {.best = best, .capacity = kTopCount, .raw = 1};

static edgefm_status rank(uint32_t row) {
  const edgefm_status status =
      edgefm_prepare(&model, &kContexts[row], scratch, CASE_SCRATCH_SIZE, context, sizeof(context));
  if (status != EDGEFM_OK) return status;
  return edgefm_rank(&model, context, sizeof(context), scratch, CASE_SCRATCH_SIZE, &ranking);
}

int main(void) {
  open_case_model(&model);
  require_near((float)edgefm_context_size(&model), CASE_CONTEXT_SIZE, 0, "the context's size");
  Cost cost = measure(rank, 0);
  require_near((float)ranking.count, kTopCount, 0, "the number of results");
  /* Near ties may swap, so compare each result with the expected scores of its rank and its item.
   */
  for (uint32_t index = 0; index < kTopCount; ++index) {
    require_near(best[index].score, kBestScores[index], 0.01F, "the score at a rank");
    require_near(best[index].score, kItemScores[best[index].id], 0.01F, "an item's score");
  }
  cost.instructions = (cost.instructions + CASE_ITEM_COUNT / 2) / CASE_ITEM_COUNT;
  report_cost(cost, CASE_SCRATCH_SIZE + sizeof(context) + sizeof(best) + sizeof(ranking));
  return 0;
}
