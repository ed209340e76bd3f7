/* Scoring rows. */
#ifndef EDGEFM_SCORE_H_
#define EDGEFM_SCORE_H_

#include "edgefm/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `count` entries, in any order. A field may have none, or several.
 * An entry of a dense field has its column as the id. */
typedef struct edgefm_row {
  const uint32_t* ids;    /* as the trainer numbers them */
  const float* values;    /* NULL: every value is 1 */
  const uint16_t* fields; /* NULL: entry i is in field i */
  uint32_t count;
} edgefm_row;

/* Returns the bytes of scratch for one row of any length, the same on every target. If it is 0,
 * scratch may be NULL. Scratch needs no initialization. */
size_t edgefm_scratch_size(const edgefm_model* model);

/* The prediction, after link and clamp. On failure `prediction` is unchanged. */
EDGEFM_NODISCARD edgefm_status edgefm_score(const edgefm_model* model, const edgefm_row* row,
                                            void* scratch, size_t scratch_size, float* prediction);

/* The score before link and clamp. */
EDGEFM_NODISCARD edgefm_status edgefm_score_raw(const edgefm_model* model, const edgefm_row* row,
                                                void* scratch, size_t scratch_size, float* score);

/* Bytes of scratch for a batch of any number of rows. The same on every target. */
size_t edgefm_batch_scratch_size(const edgefm_model* model);

/* Faster than scoring row by row, with bit-identical results. On failure the outputs are
 * unspecified; score the rows individually to find the invalid one. */
EDGEFM_NODISCARD edgefm_status edgefm_score_batch(const edgefm_model* model, const edgefm_row* rows,
                                                  size_t row_count, void* scratch,
                                                  size_t scratch_size, float* predictions);
EDGEFM_NODISCARD edgefm_status edgefm_score_batch_raw(const edgefm_model* model,
                                                      const edgefm_row* rows, size_t row_count,
                                                      void* scratch, size_t scratch_size,
                                                      float* scores);

/* Applies the model's link and clamp to a raw score. */
EDGEFM_NODISCARD edgefm_status edgefm_predict_from_raw(const edgefm_model* model, float score,
                                                       float* prediction);

/* An entry is unknown if the model has no such id or field. It follows the trainer's rule: it
 * takes its field's unknown row, or is skipped but still counts in the row's length. */
EDGEFM_NODISCARD edgefm_status edgefm_count_unknown(const edgefm_model* model,
                                                    const edgefm_row* row, uint32_t* count);

/* If `refuse` is not 0, an unknown entry makes scoring fail with EDGEFM_ERROR_UNKNOWN_ID. Must
 * not be called while another thread uses the model. */
EDGEFM_NODISCARD edgefm_status edgefm_refuse_unknown(edgefm_model* model, int refuse);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_SCORE_H_ */
