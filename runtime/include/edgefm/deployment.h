/* Embedding a model in a program, and replacing it on a deployed device. */
#ifndef EDGEFM_DEPLOYMENT_H_
#define EDGEFM_DEPLOYMENT_H_

#include "edgefm/score.h"

/* Starts the declaration of an array that holds a model or scratch. */
#if defined(__GNUC__)
#define EDGEFM_ALIGNED __attribute__((aligned(EDGEFM_ALIGNMENT)))
#elif defined(__cplusplus)
#define EDGEFM_ALIGNED alignas(EDGEFM_ALIGNMENT)
#else
#define EDGEFM_ALIGNED _Alignas(EDGEFM_ALIGNMENT)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Neither fingerprint depends on the weights, k or the precision. */
typedef struct edgefm_deployment_info {
  /* Covers the fields' order, names, kinds and input types. A caller that encodes raw values can
   * use any model with the same one. */
  uint32_t fields_fingerprint;
  /* Covers the fields' sizes, vocabularies, buckets and scaling. Retraining usually changes it, so
   * a caller that keeps ids must compare it too. It also covers encoders dropped at conversion.
   * Where the source had no vocabulary, only the sizes are known, and `user_version` has to tell
   * one numbering from another. */
  uint32_t numbering_fingerprint;
  uint32_t user_version; /* set at conversion; 0 by default */
  uint32_t test_row_count;
} edgefm_deployment_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_deployment_info(const edgefm_model* model,
                                                          edgefm_deployment_info* info);

/* Checks this build and processor against the results stored at conversion, with the scratch of
 * edgefm_score: raw scores, the link, the rejection of NaN, the encoders and ranking. Ranking is
 * included if the context fits 512 bytes of stack, or `scratch` past edgefm_scratch_size.
 * The result is EDGEFM_ERROR_SELF_TEST if a raw score is off by more than 1% (or 0.01, if that is
 * more) or another check fails, and EDGEFM_ERROR_NOT_IN_MODEL if no rows were stored. */
EDGEFM_NODISCARD edgefm_status edgefm_self_test(const edgefm_model* model, void* scratch,
                                                size_t scratch_size);

/* The ranking part of the self-test, in the caller's context memory, which it overwrites.
 * EDGEFM_ERROR_NOT_IN_MODEL if no ranking was stored. */
EDGEFM_NODISCARD edgefm_status edgefm_self_test_ranking(const edgefm_model* model, void* scratch,
                                                        size_t scratch_size, void* context,
                                                        size_t context_size);

/* Checks that an open model can replace the current one in a program written for
 * `fields_fingerprint`: the fields match, `scratch_size` suffices, and the self-test, if
 * present, passes. Follow it with edgefm_check_compatibility. */
EDGEFM_NODISCARD edgefm_status edgefm_check_replacement(const edgefm_model* model,
                                                        uint32_t fields_fingerprint, void* scratch,
                                                        size_t scratch_size);

/* How a model can differ from the serving one, as bits. */
enum {
  EDGEFM_DIFFERENCE_FIELDS = 1 << 0,    /* fields_fingerprint */
  EDGEFM_DIFFERENCE_NUMBERING = 1 << 1, /* numbering_fingerprint, where encoders were dropped */
  EDGEFM_DIFFERENCE_TASK = 1 << 2,
  EDGEFM_DIFFERENCE_LINK = 1 << 3,
  EDGEFM_DIFFERENCE_LOST_RECOMMENDER = 1 << 4,
  EDGEFM_DIFFERENCE_LOST_CATALOGUE = 1 << 5,
  EDGEFM_DIFFERENCE_CATALOGUE_FIELDS = 1 << 6,
  EDGEFM_DIFFERENCE_ITEM_ID_TYPE = 1 << 7, /* names or integers */
  EDGEFM_DIFFERENCE_ITEM_COUNT = 1 << 8    /* more items than item_capacity */
};

/* Zero is the default of each member. */
typedef struct edgefm_compatibility_options {
  /* The number of items that the program's masks hold. By default, that of the smallest mask for
   * the serving model: its item count rounded up to a multiple of 32. */
  uint32_t item_capacity;
  uint32_t allow_renumbering; /* not 0 if the program's ids are updated with the model */
} edgefm_compatibility_options;

/* Whether `next` keeps the meaning of the inputs and outputs of `serving`. The result is
 * EDGEFM_ERROR_FIELDS_DIFFER for other fields, and EDGEFM_ERROR_INCOMPATIBLE for any other
 * difference. `options` may be NULL. `differences` is NULL, or receives EDGEFM_DIFFERENCE_*. */
EDGEFM_NODISCARD edgefm_status
edgefm_check_compatibility(const edgefm_model* next, const edgefm_model* serving,
                           const edgefm_compatibility_options* options, uint32_t* differences);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_DEPLOYMENT_H_ */
