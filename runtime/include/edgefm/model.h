/* Opening a model, and querying its properties. */
#ifndef EDGEFM_MODEL_H_
#define EDGEFM_MODEL_H_

#include <stddef.h>
#include <stdint.h>

#include "edgefm/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A model's bytes and all scratch memory must start at a multiple of this. */
#define EDGEFM_ALIGNMENT 16

/* An open model. The caller owns it and may copy it; there is nothing to close.
 * It points into the model's bytes, which must stay in place and unchanged while it is used. */
typedef struct edgefm_model {
  const void* private_pointers[10];
  uint32_t private_words[22];
} edgefm_model;

/* Checks everything once (alignment, identifier, version, length, checksum, structure and every
 * dimension) and picks the fastest kernels for this processor. No bytes can make it, or a later
 * call, touch memory outside the model. `size` may exceed the model's own length.
 * On failure `model` is left closed, so open a replacement into a struct of its own. */
EDGEFM_NODISCARD edgefm_status edgefm_open(edgefm_model* model, const void* bytes, size_t size);

/* As edgefm_open, but skips the checksum, and so does not read the weights. For a large image
 * that has been verified already. */
EDGEFM_NODISCARD edgefm_status edgefm_open_verified(edgefm_model* model, const void* bytes,
                                                    size_t size);

/* The parts of the runtime that a build can leave out, as bits. */
enum {
  EDGEFM_PART_FM = 1 << 0, /* linear models, FM and RFGF */
  EDGEFM_PART_FFM = 1 << 1,
  EDGEFM_PART_MLP = 1 << 2,         /* DeepFM, with ReLU or a leaky ReLU */
  EDGEFM_PART_LISTS = 1 << 3,       /* pooled lists, FM groups and partly shared tables */
  EDGEFM_PART_ACTIVATIONS = 1 << 4, /* sigmoid, tanh, softmax and Dice in hidden layers */
  EDGEFM_PART_F32 = 1 << 5,
  EDGEFM_PART_F16 = 1 << 6,
  EDGEFM_PART_INT8 = 1 << 7,
  EDGEFM_PART_INT4 = 1 << 8,
  EDGEFM_PART_ID_MAPS = 1 << 9, /* compacted id spaces */
  EDGEFM_PART_ENCODERS = 1 << 10,
  EDGEFM_PART_HASHING = 1 << 11,
  EDGEFM_PART_RECOMMENDER = 1 << 12, /* RFGF's explanations and new users */
  EDGEFM_PART_CATALOGUE = 1 << 13,
  EDGEFM_PART_MIXED = 1 << 14, /* tables whose rows each have their own bit width */
  EDGEFM_PART_COUNT = 15
};

/* The parts in this build. */
uint32_t edgefm_built_parts(void);

/* Returns a part's name in the build option, such as "int8". NULL unless `part` is one bit. */
const char* edgefm_part_name(uint32_t part);

enum { EDGEFM_KIND_LINEAR, EDGEFM_KIND_FM, EDGEFM_KIND_FFM, EDGEFM_KIND_DEEPFM };
enum { EDGEFM_IDS_GLOBAL, EDGEFM_IDS_PER_FIELD };
enum { EDGEFM_TASK_REGRESSION, EDGEFM_TASK_CLASSIFICATION };
enum { EDGEFM_LINK_IDENTITY, EDGEFM_LINK_LOGISTIC, EDGEFM_LINK_PROBIT };

typedef struct edgefm_info {
  uint32_t format_version;
  uint32_t file_size;
  uint32_t checksum;
  uint32_t kind;          /* EDGEFM_KIND_* */
  uint32_t id_space;      /* EDGEFM_IDS_*: one numbering of all features, or one for each field */
  uint32_t task;          /* EDGEFM_TASK_* */
  uint32_t link;          /* EDGEFM_LINK_* */
  uint32_t field_count;   /* 0 where fields do not matter: a linear model or FM with global ids */
  uint32_t feature_count; /* ids, over all fields */
  uint32_t factor_count;  /* k */
  uint32_t parts;         /* EDGEFM_PART_* that the model needs */
} edgefm_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_info(const edgefm_model* model, edgefm_info* info);

enum { EDGEFM_FIELD_CATEGORY, EDGEFM_FIELD_LIST, EDGEFM_FIELD_DENSE };

typedef struct edgefm_field_info {
  const char* name; /* points into the model's bytes */
  uint32_t kind;    /* EDGEFM_FIELD_* */
  uint32_t size;    /* its ids run from 0 to size - 1; a dense field has one for each column */
} edgefm_field_info;

/* Fields are described only in a model with per-field ids. */
EDGEFM_NODISCARD edgefm_status edgefm_get_field(const edgefm_model* model, uint32_t field,
                                                edgefm_field_info* info);
EDGEFM_NODISCARD edgefm_status edgefm_find_field(const edgefm_model* model, const char* name,
                                                 uint32_t* field);

/* Identifies an instruction set. Within an architecture, a higher value is faster, except that
 * EDGEFM_PATH_AVX_VNNI ranks between AVX2 and AVX-512. */
typedef int32_t edgefm_path;
enum {
  EDGEFM_PATH_PORTABLE,
  EDGEFM_PATH_SSE4,
  EDGEFM_PATH_AVX2,
  EDGEFM_PATH_AVX512,
  EDGEFM_PATH_AVX512_VNNI,
  EDGEFM_PATH_NEON,
  EDGEFM_PATH_NEON_DOT,
  EDGEFM_PATH_NEON_I8MM,
  EDGEFM_PATH_FIXED_POINT,
  EDGEFM_PATH_DSP,
  EDGEFM_PATH_HELIUM,
  EDGEFM_PATH_AVX_VNNI,
  EDGEFM_PATH_SIMD128,
  EDGEFM_PATH_COUNT
};

/* Returns the instruction set that an open model uses. */
edgefm_path edgefm_get_path(const edgefm_model* model);

/* Forces an instruction set. Must not be called while another thread uses the model. */
EDGEFM_NODISCARD edgefm_status edgefm_set_path(edgefm_model* model, edgefm_path path);

/* Returns a name such as "avx2", or NULL if `path` is not an EDGEFM_PATH_* value. */
const char* edgefm_path_name(edgefm_path path);

/* The scoring kernels of an open model, for diagnostics. The names may change between releases. */
typedef struct edgefm_kernel_info {
  edgefm_path path;     /* that they were compiled for: the model's, or an earlier one */
  const char* row;      /* scores any row */
  const char* fast_row; /* is tried first; "" if there is none */
  const char* batch;    /* "" if a batch is scored row by row */
} edgefm_kernel_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_kernels(const edgefm_model* model,
                                                  edgefm_kernel_info* info);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_MODEL_H_ */
