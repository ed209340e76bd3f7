/* Applying a patch of `edgefm diff`, as a stream, from the serving slot to the spare one.
 *
 * The serving slot is only read. The spare slot gets its last page only after the result's checksum
 * has matched, so a failure or a power cut never leaves a model there that edgefm_open accepts,
 * other than a complete one. */
#ifndef EDGEFM_PATCH_H_
#define EDGEFM_PATCH_H_

#include "edgefm/storage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each write has this size and starts at a multiple of it, in ascending order. The last page is
 * padded with 0xFF, as far as the slot reaches. Its bytes are aligned to 4. */
#define EDGEFM_PATCH_PAGE_SIZE 256

/* All the memory of one update. It needs no initialization. */
typedef struct edgefm_patch {
  edgefm_storage private_slots[2];
  uint32_t private_words[26 + EDGEFM_PATCH_PAGE_SIZE / 4];
} edgefm_patch;

/* Starts an update, and accesses neither slot. The two must not overlap. Erase `spare` first, or in
 * its write callback. Both structs are copied. */
EDGEFM_NODISCARD edgefm_status edgefm_patch_begin(edgefm_patch* patch,
                                                  const edgefm_storage* serving,
                                                  const edgefm_storage* spare);

/* Applies the next `size` bytes of the patch, which may be split anywhere. Before any write, it
 * returns EDGEFM_ERROR_OTHER_MODEL unless the patch is for the serving model, and
 * EDGEFM_ERROR_BUFFER_TOO_SMALL if the result exceeds the spare slot. After a failure, every call
 * returns the same status until edgefm_patch_begin. */
EDGEFM_NODISCARD edgefm_status edgefm_patch_feed(edgefm_patch* patch, const void* bytes,
                                                 size_t size);

/* Checks that the patch was complete, verifies the result's checksum, and writes its last page.
 * Then open the spare slot, as after a full download. */
EDGEFM_NODISCARD edgefm_status edgefm_patch_finish(edgefm_patch* patch);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_PATCH_H_ */
