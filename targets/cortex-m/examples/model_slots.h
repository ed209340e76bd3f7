/* Two slots of flash. One model serves from its slot while a download fills the other, so losing
 * power or receiving a bad image never leaves the device without a model. One task updates, and
 * any task or interrupt handler may read, between edgefm_swap_acquire and edgefm_swap_release. */
#ifndef MODEL_SLOTS_H_
#define MODEL_SLOTS_H_

#include <edgefm/edgefm.h>

#define SLOT_SIZE (68 * 1024)
#define SLOTS_READER_COUNT 2

typedef struct {
  /* Set by the caller: what this firmware was built for. */
  uint32_t fields_fingerprint;
  edgefm_compatibility_options compatibility;
  void* scratch; /* used only by the updating task */
  size_t scratch_size;
  /* Checks additional requirements of a model, such as memory for ranking. May be NULL. */
  edgefm_status (*check)(const edgefm_model* candidate);

  edgefm_swap swap;
  uint32_t readers[SLOTS_READER_COUNT];
  int spare_slot;
} ModelSlots;

/* At start-up, before any reader runs: serves the acceptable slot with the highest version. Fails
 * if there is none. */
edgefm_status slots_boot(ModelSlots* slots);

/* Erases the slot that is not serving, and sets `*slot` to it for a download. EDGEFM_ERROR_BUSY
 * while a reader still uses the model in it: sleep, and call again. */
edgefm_status slots_begin_download(ModelSlots* slots, unsigned char** slot);

/* The slot of the serving model, which is the source of a patch. */
const unsigned char* slots_get_serving_bytes(const ModelSlots* slots);

/* Switches to the downloaded image if it is acceptable and newer. Otherwise erases it. */
edgefm_status slots_adopt(ModelSlots* slots, const unsigned char* image);

/* The user version of an open model, or 0. */
uint32_t get_user_version(const edgefm_model* model);

#endif /* MODEL_SLOTS_H_ */
