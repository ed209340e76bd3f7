/* A user's latest items, for a model from `edgefm train --implicit`:
 *
 *   static int64_t ids[32];
 *   static edgefm_history history = {.ids = ids, .capacity = 32};
 *   status = edgefm_history_add(&history, clicked_id);
 *   ...
 *   edgefm_history_encode(&model, &history, &entries);
 *   status = edgefm_history_exclude(&model, &history, mask, mask_words);
 *
 * A history holds the caller's own item ids and refers to no model, so it stays valid across model
 * updates. To save it, copy `count` and the array. */
#ifndef EDGEFM_HISTORY_H_
#define EDGEFM_HISTORY_H_

#include "edgefm/encode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it, then set `capacity` and one array: `ids` if the catalogue's ids are integers, and
 * otherwise `names` with `name_size`. Items are distinct, and the oldest is first. Every call gives
 * EDGEFM_ERROR_BAD_STATE if `count` exceeds `capacity`, or a stored name has no terminator. */
typedef struct edgefm_history {
  int64_t* ids;       /* `capacity` elements */
  char* names;        /* `capacity` times `name_size` bytes */
  uint32_t name_size; /* bytes for each name, including its terminator */
  uint32_t capacity;
  uint32_t count;
} edgefm_history;

/* These make the item the latest. A full history loses its oldest item, unless it had this one.
 * They give EDGEFM_ERROR_WRONG_TYPE if the history needs the other call, and
 * EDGEFM_ERROR_BUFFER_TOO_SMALL for a name that does not fit. A failed call changes nothing. */
EDGEFM_NODISCARD edgefm_status edgefm_history_add(edgefm_history* history, int64_t id);
EDGEFM_NODISCARD edgefm_status edgefm_history_add_by_name(edgefm_history* history,
                                                          const char* name);

/* Appends at most `history->count` entries to the model's history field, with the weights that
 * training used. An item that the model lacks is skipped, and counts in `entries->unknown_count`.
 * Gives EDGEFM_ERROR_NOT_IN_MODEL if there is no history field. As with edgefm_encode, a call that
 * fails appends nothing, and `entries->status` keeps the first failure. */
edgefm_status edgefm_history_encode(const edgefm_model* model, const edgefm_history* history,
                                    edgefm_entries* entries);

/* Adds the history's items to a ranking's `mask`, as edgefm_exclude does. */
EDGEFM_NODISCARD edgefm_status edgefm_history_exclude(const edgefm_model* model,
                                                      const edgefm_history* history, uint32_t* mask,
                                                      size_t mask_words);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_HISTORY_H_ */
