/* A model that is not memory-mapped, as in SPI flash. Its structure, MLP, id maps and small tables
 * are copied to the caller's RAM. Each call reads the rows that it needs, and runs the same kernels
 * as for a mapped model, with identical results.
 *
 * The calls correspond to those without `external_`, and may also return EDGEFM_ERROR_IO, after
 * which the model stays usable. They write to the model's RAM, so each thread opens its own. */
#ifndef EDGEFM_EXTERNAL_H_
#define EDGEFM_EXTERNAL_H_

#include "edgefm/deployment.h"
#include "edgefm/encode.h"
#include "edgefm/rank.h"
#include "edgefm/storage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The caller owns it; there is nothing to close. */
typedef struct edgefm_external_model {
  edgefm_model private_models[2];
  edgefm_storage private_storage;
  void* private_pointers[8];
  uint32_t private_words[8];
} edgefm_external_model;

/* Zero is the default of each member. */
typedef struct edgefm_external_options {
  /* The entries of the longest row; a longer one gives EDGEFM_ERROR_BUFFER_TOO_SMALL. By default,
   * those of a complete row. That counts 32 for a list without a maximum length, and for global
   * ids. */
  uint32_t max_entry_count;
  /* Tables and vocabularies of up to this many bytes are kept in RAM. The default is 256. */
  uint32_t max_resident_size;
} edgefm_external_options;

/* Checks the structure, but not the checksum: see edgefm_verify_slice. `storage` is copied, and
 * `options` may be NULL. `ram` is aligned to EDGEFM_ALIGNMENT, and belongs to the model while it is
 * used. The result is EDGEFM_ERROR_BUFFER_TOO_SMALL if `ram_size` does not suffice. */
EDGEFM_NODISCARD edgefm_status edgefm_external_open(edgefm_external_model* model,
                                                    const edgefm_storage* storage,
                                                    const edgefm_external_options* options,
                                                    void* ram, size_t ram_size);

typedef struct edgefm_external_info {
  edgefm_info model;
  edgefm_deployment_info deployment;
  uint32_t ram_size; /* the bytes of `ram` that these options need, the same on every target */
  uint32_t max_entry_count;
  uint32_t scratch_size;
  uint32_t context_size;
  uint32_t item_count; /* 0 without a catalogue */
} edgefm_external_info;

EDGEFM_NODISCARD edgefm_status edgefm_external_get_info(const edgefm_external_model* model,
                                                        edgefm_external_info* info);
EDGEFM_NODISCARD edgefm_status edgefm_external_find_field(const edgefm_external_model* model,
                                                          const char* name, uint32_t* field);
EDGEFM_NODISCARD edgefm_status edgefm_external_refuse_unknown(edgefm_external_model* model,
                                                              int refuse);
EDGEFM_NODISCARD edgefm_status edgefm_external_check_compatibility(
    const edgefm_external_model* next, const edgefm_external_model* serving,
    const edgefm_compatibility_options* options, uint32_t* differences);

/* ---- Scoring: one read for each entry whose table is not in RAM ---- */

EDGEFM_NODISCARD edgefm_status edgefm_external_score(edgefm_external_model* model,
                                                     const edgefm_row* row, void* scratch,
                                                     size_t scratch_size, float* prediction);
EDGEFM_NODISCARD edgefm_status edgefm_external_score_raw(edgefm_external_model* model,
                                                         const edgefm_row* row, void* scratch,
                                                         size_t scratch_size, float* score);

/* ---- Encoding. edgefm_entries_row and edgefm_entries_clear apply unchanged. ---- */

edgefm_status edgefm_external_encode(edgefm_external_model* model, uint32_t field,
                                     const edgefm_value* values, const float* weights, size_t count,
                                     edgefm_entries* entries);
EDGEFM_NODISCARD edgefm_status edgefm_external_entries_score(edgefm_external_model* model,
                                                             const edgefm_entries* entries,
                                                             void* scratch, size_t scratch_size,
                                                             float* prediction);

/* ---- Ranking ---- */

EDGEFM_NODISCARD edgefm_status edgefm_external_prepare(edgefm_external_model* model,
                                                       const edgefm_row* row, void* scratch,
                                                       size_t scratch_size, void* context,
                                                       size_t context_size);
EDGEFM_NODISCARD edgefm_status edgefm_external_score_candidates(
    edgefm_external_model* model, const void* context, size_t context_size, const edgefm_row* rows,
    size_t row_count, void* scratch, size_t scratch_size, float* scores);

/* Reads only the groups of items that the catalogue's score bounds cannot exclude. */
EDGEFM_NODISCARD edgefm_status edgefm_external_rank(edgefm_external_model* model,
                                                    const void* context, size_t context_size,
                                                    void* scratch, size_t scratch_size,
                                                    edgefm_ranking* ranking);

/* Copies an item's name, with its terminator. EDGEFM_ERROR_NOT_IN_MODEL if items have no names. */
EDGEFM_NODISCARD edgefm_status edgefm_external_get_item_name(edgefm_external_model* model,
                                                             uint32_t index, char* name,
                                                             size_t name_size);
EDGEFM_NODISCARD edgefm_status edgefm_external_find_item(edgefm_external_model* model, int64_t id,
                                                         uint32_t* index);
EDGEFM_NODISCARD edgefm_status edgefm_external_find_item_by_name(edgefm_external_model* model,
                                                                 const char* name, uint32_t* index);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_EXTERNAL_H_ */
