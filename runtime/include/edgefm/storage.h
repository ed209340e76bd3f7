/* Access to a model's bytes through callbacks, for patches and for external flash. */
#ifndef EDGEFM_STORAGE_H_
#define EDGEFM_STORAGE_H_

#include "edgefm/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A slot of `size` bytes. Offsets count from its start, and every access is within it. A callback
 * returns 0 for success; any other result makes the runtime's call return EDGEFM_ERROR_IO. */
typedef struct edgefm_storage {
  /* `offset` and `bytes` may have any alignment. May be NULL if the slot is only written. */
  int (*read)(void* context, uint32_t offset, void* bytes, uint32_t size);
  /* May be NULL if the slot is only read. */
  int (*write)(void* context, uint32_t offset, const void* bytes, uint32_t size);
  void* context;
  uint32_t size;
} edgefm_storage;

/* Returns a read-only slot in RAM or memory-mapped flash. */
edgefm_storage edgefm_map_storage(const void* bytes, uint32_t size);

/* A verification of a model's checksum. Zero it to start. */
typedef struct edgefm_verification {
  uint32_t done; /* 1 after the checksum has matched */
  uint32_t private_words[12];
} edgefm_verification;

/* Reads the header and at most `byte_limit` more bytes, which is not 0. Call until `done`, or until
 * a failure. After EDGEFM_ERROR_IO, the next call resumes at the read that failed. */
EDGEFM_NODISCARD edgefm_status edgefm_verify_slice(const edgefm_storage* storage,
                                                   uint32_t byte_limit,
                                                   edgefm_verification* verification);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_STORAGE_H_ */
