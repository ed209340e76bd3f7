/* The score that both the host and the device compute for a row. */
#ifndef SWEEP_SCORE_H_
#define SWEEP_SCORE_H_

#include "edgefm/edgefm.h"

#define SWEEP_ITEM_COUNT 40U

static inline size_t get_sweep_scratch_size(const edgefm_model* model) {
  edgefm_catalogue_info items;
  return edgefm_get_catalogue_info(model, &items) == EDGEFM_OK ? edgefm_rank_scratch_size(model)
                                                               : edgefm_scratch_size(model);
}

/* The raw score or, with a catalogue, the sum of all items' raw scores in that context. */
static inline edgefm_status sweep_score(const edgefm_model* model, const edgefm_row* row,
                                        void* scratch, float* score) {
  static EDGEFM_ALIGNED uint8_t context[1024];
  static edgefm_ranked best[SWEEP_ITEM_COUNT];
  static edgefm_ranking ranking;
  const size_t size = get_sweep_scratch_size(model);
  edgefm_catalogue_info items;
  if (edgefm_get_catalogue_info(model, &items) != EDGEFM_OK)
    return edgefm_score_raw(model, row, scratch, size, score);

  ranking.best = best;
  ranking.capacity = SWEEP_ITEM_COUNT;
  ranking.raw = 1;
  edgefm_status status = edgefm_prepare(model, row, scratch, size, context, sizeof(context));
  if (status == EDGEFM_OK)
    status = edgefm_rank(model, context, sizeof(context), scratch, size, &ranking);
  *score = 0;
  for (uint32_t i = 0; i < ranking.count; ++i) *score += best[i].score;
  return status;
}

#endif /* SWEEP_SCORE_H_ */
