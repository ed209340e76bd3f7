/* Replacing a model while other tasks, threads or interrupt handlers use it.
 *
 * Assigning an edgefm_model is not atomic, and a preempted reader needs the old model's bytes until
 * it finishes. An edgefm_swap has two slots, and a hazard word for each reader that names the slot
 * in use. No call blocks or masks interrupts, and none needs an atomic read-modify-write
 * instruction. One task at a time may update. */
#ifndef EDGEFM_SWAP_H_
#define EDGEFM_SWAP_H_

#include "edgefm/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it, then set `readers` and `reader_count`. */
typedef struct edgefm_swap {
  uint32_t* readers; /* the caller's zeroed array: a word for each task or handler that reads */
  uint32_t reader_count;
  uint32_t private_serving_slot;
  uint32_t private_is_reserved;
  edgefm_model private_models[2];
} edgefm_swap;

/* Returns the serving model, which stays valid, with its bytes, until this reader's next acquire or
 * release. Hold it for a whole request: from encoding to the last slice and item name.
 * NULL if no model was published, or if `reader_index` is not below `reader_count`. */
const edgefm_model* edgefm_swap_acquire(edgefm_swap* swap, uint32_t reader_index);
void edgefm_swap_release(edgefm_swap* swap, uint32_t reader_index);

/* Reserves the spare slot, 0 or 1, for an update. After EDGEFM_OK, no reader uses the model that
 * was last published in `*slot_index`, so its bytes may be erased. EDGEFM_ERROR_BUSY while one
 * does: let the readers run, and call again. Slots alternate, starting with 0. */
EDGEFM_NODISCARD edgefm_status edgefm_swap_reserve(edgefm_swap* swap, uint32_t* slot_index);

/* Copies the open model `next` into the spare slot, and serves it to every later acquire. It
 * reserves that slot unless the caller has, and so may return EDGEFM_ERROR_BUSY. */
EDGEFM_NODISCARD edgefm_status edgefm_swap_publish(edgefm_swap* swap, const edgefm_model* next);

/* The serving model, or NULL, for the updating task only. Readers must acquire it. */
const edgefm_model* edgefm_swap_get_serving(const edgefm_swap* swap);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_SWAP_H_ */
