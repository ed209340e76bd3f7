/* Ranking: many candidates for one context, with the shared work done once.
 *
 * A candidate's score is that of the row made by joining its entries to the context's. Both are
 * partial rows, so they need `fields` wherever fields matter. With per-field ids a field belongs to
 * one side or the other, and a call that finds it on both gives EDGEFM_ERROR_INVALID_ARGUMENT.
 * For rows from edgefm_entries_row, a field on neither side gives EDGEFM_ERROR_MISSING_VALUE. */
#ifndef EDGEFM_RANK_H_
#define EDGEFM_RANK_H_

#include "edgefm/score.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- A prepared context ---- */

/* Returns the bytes of a prepared context, the same on every target, or 0 if that exceeds 64 MB. */
size_t edgefm_context_size(const edgefm_model* model);

/* Bytes of scratch with which the calls below are fastest. They give the same results with as
 * little as edgefm_scratch_size. */
size_t edgefm_rank_scratch_size(const edgefm_model* model);

/* `context` is aligned to EDGEFM_ALIGNMENT and holds no pointers. Later calls only read it, so
 * threads may share it. They give EDGEFM_ERROR_OTHER_MODEL if it was prepared with any other model,
 * and EDGEFM_ERROR_BAD_STATE if its preparation failed. */
EDGEFM_NODISCARD edgefm_status edgefm_prepare(const edgefm_model* model, const edgefm_row* row,
                                              void* scratch, size_t scratch_size, void* context,
                                              size_t context_size);

/* The context of a new RFGF user, from edgefm_cold_start or edgefm_fold_in_solve. */
EDGEFM_NODISCARD edgefm_status edgefm_prepare_new_user(const edgefm_model* model, const float* user,
                                                       size_t user_size, void* context,
                                                       size_t context_size);

/* Computes raw scores of candidates that are not in a catalogue; edgefm_predict_from_raw
 * converts them to predictions. On failure the scores are unspecified. */
EDGEFM_NODISCARD edgefm_status edgefm_score_candidates(const edgefm_model* model,
                                                       const void* context, size_t context_size,
                                                       const edgefm_row* rows, size_t row_count,
                                                       void* scratch, size_t scratch_size,
                                                       float* scores);

/* ---- The catalogue. Without one, these calls give EDGEFM_ERROR_NOT_IN_MODEL. ---- */

/* An item's index is its position in the catalogue, and may change with the model. Its id is the
 * caller's identifier. Unless all ids were integers, items have names, and their indices as ids. */
typedef struct edgefm_catalogue_info {
  uint32_t item_count;
  uint32_t has_names;
  uint32_t has_first_layer;
  uint32_t size; /* bytes that its arrays take in the model */
  uint32_t field_count;
  const uint16_t* fields;    /* the items' fields, ascending, where fields matter */
  uint32_t shortlist_length; /* items that the MLP scores in two-stage ranking; otherwise 0 */
} edgefm_catalogue_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_catalogue_info(const edgefm_model* model,
                                                         edgefm_catalogue_info* info);

typedef struct edgefm_item {
  int64_t id;
  const char* name; /* in the model's bytes; NULL if items have none */
} edgefm_item;

EDGEFM_NODISCARD edgefm_status edgefm_get_item(const edgefm_model* model, uint32_t index,
                                               edgefm_item* item);

/* These give EDGEFM_ERROR_UNKNOWN_ID for no such item, and EDGEFM_ERROR_WRONG_TYPE if the
 * catalogue needs the other call. */
EDGEFM_NODISCARD edgefm_status edgefm_find_item(const edgefm_model* model, int64_t id,
                                                uint32_t* index);
EDGEFM_NODISCARD edgefm_status edgefm_find_item_by_name(const edgefm_model* model, const char* name,
                                                        uint32_t* index);

/* A mask has bit index % 32 of word index / 32 set for each excluded item. */
#define EDGEFM_MASK_WORDS(item_count) (((item_count) + 31) / 32)

/* These add items to `mask`, and ignore those that are not in the catalogue. */
EDGEFM_NODISCARD edgefm_status edgefm_exclude(const edgefm_model* model, const int64_t* ids,
                                              size_t count, uint32_t* mask, size_t mask_words);
EDGEFM_NODISCARD edgefm_status edgefm_exclude_by_name(const edgefm_model* model,
                                                      const char* const* names, size_t count,
                                                      uint32_t* mask, size_t mask_words);

/* ---- Top-k ---- */

typedef struct edgefm_ranked {
  int64_t id;
  uint32_t index;
  float score;
} edgefm_ranked;

/* Zero it, then set `best`, `capacity` and any options. */
typedef struct edgefm_ranking {
  edgefm_ranked* best; /* the caller's array: by raw score, with ties to the lower index */
  uint32_t capacity;   /* k */

  const uint32_t* excluded; /* a mask, or NULL */
  uint32_t excluded_words;
  const uint32_t* candidates; /* NULL for all items; see edgefm_set_shortlist */
  uint32_t candidate_count;
  uint32_t raw; /* not 0 for scores before link and clamp */

  uint32_t count;    /* of results: less than k if fewer items are eligible */
  uint32_t position; /* items or candidates scanned so far */
  uint32_t done;     /* until this is 1, `best` is working memory */
  uint32_t model;    /* checksum of the model that the scan started with */
  uint32_t private_request_hashes[2];
} edgefm_ranking;

/* Restricts the ranking to `count` item indices, in any order, with repeats counting once, and
 * discards its results. An empty list, even with NULL `indices`, ranks no item. The array is not
 * copied. To rank all items again, set `candidates` to NULL and `candidate_count` to 0. */
void edgefm_set_shortlist(edgefm_ranking* ranking, const uint32_t* indices, uint32_t count);

/* Ranks from the start, whatever an earlier call left in `ranking`. */
EDGEFM_NODISCARD edgefm_status edgefm_rank(const edgefm_model* model, const void* context,
                                           size_t context_size, void* scratch, size_t scratch_size,
                                           edgefm_ranking* ranking);

/* Goes through at most `item_limit` more items, which is not 0. Start with `position` at 0, and
 * call until `done`; the results are those of edgefm_rank. Scratch is free between calls.
 *
 * A request is the context, the mask, the shortlist, `best`, `capacity` and `raw`. On a finished
 * ranking, a call with another request starts a new scan. If the request changes during a scan, a
 * later slice returns EDGEFM_ERROR_BAD_STATE, and the call after that starts a new scan.
 *
 * In two-stage ranking, every slice repeats the first stage, and `item_limit` and `position` count
 * the items that the MLP scores. */
EDGEFM_NODISCARD edgefm_status edgefm_rank_slice(const edgefm_model* model, const void* context,
                                                 size_t context_size, void* scratch,
                                                 size_t scratch_size, uint32_t item_limit,
                                                 edgefm_ranking* ranking);

/* Ranks the other items by the cosine of their stored vectors with that of item `index`. The mask
 * and the shortlist apply, and `raw` is ignored. The cosine with a vector of zeros is 0. */
EDGEFM_NODISCARD edgefm_status edgefm_rank_similar(const edgefm_model* model, uint32_t index,
                                                   edgefm_ranking* ranking);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_RANK_H_ */
