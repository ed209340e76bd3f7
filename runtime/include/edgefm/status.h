/* Status codes. */
#ifndef EDGEFM_STATUS_H_
#define EDGEFM_STATUS_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__cplusplus) && __cplusplus >= 201703L
#define EDGEFM_NODISCARD [[nodiscard]]
#else
#define EDGEFM_NODISCARD
#endif

/* Enumerations cross the API as fixed-width integers, which -fshort-enums cannot resize. */
typedef int32_t edgefm_status;
enum {
  EDGEFM_OK = 0,

  /* Invalid arguments. */
  EDGEFM_ERROR_NULL_ARGUMENT = 1,
  EDGEFM_ERROR_INVALID_ARGUMENT = 2,
  EDGEFM_ERROR_NOT_OPEN = 3,   /* the model is zeroed, or its last open failed */
  EDGEFM_ERROR_MISALIGNED = 4, /* model or buffer not aligned to EDGEFM_ALIGNMENT */
  EDGEFM_ERROR_SCRATCH_TOO_SMALL = 5,
  EDGEFM_ERROR_BUFFER_TOO_SMALL = 6, /* an output array or a state is too small */
  EDGEFM_ERROR_PATH_UNAVAILABLE = 7, /* this build or CPU lacks the instruction set */
  EDGEFM_ERROR_NOT_IN_MODEL = 8,     /* the model holds no data for this call */

  /* Invalid model files. */
  EDGEFM_ERROR_NOT_A_MODEL = 16,
  EDGEFM_ERROR_FORMAT_VERSION = 17, /* written for another version of the runtime */
  EDGEFM_ERROR_TRUNCATED = 18,
  EDGEFM_ERROR_CHECKSUM = 19,
  EDGEFM_ERROR_MALFORMED = 20,
  EDGEFM_ERROR_UNKNOWN_FEATURE = 21, /* requires a format feature of a later runtime */

  /* Invalid input rows and values. */
  EDGEFM_ERROR_FIELD_COUNT = 32, /* `fields` is NULL, and `count` is not the number of fields */
  EDGEFM_ERROR_NOT_FINITE = 33,  /* a value is NaN or infinite */
  EDGEFM_ERROR_OVERFLOW = 34,    /* the values are so large that the score is not finite */
  EDGEFM_ERROR_UNKNOWN_ID = 35,
  EDGEFM_ERROR_UNKNOWN_FIELD = 36,
  EDGEFM_ERROR_UNKNOWN_VALUE = 37, /* a raw value that its field refuses */
  EDGEFM_ERROR_MISSING_VALUE = 38,
  EDGEFM_ERROR_WRONG_TYPE = 39,      /* a raw value of a type that its field does not take */
  EDGEFM_ERROR_DUPLICATE_FIELD = 40, /* a field was given more values than it takes */

  /* Saved or prepared state. */
  EDGEFM_ERROR_OTHER_MODEL = 48, /* it was made with another model */
  EDGEFM_ERROR_BAD_STATE = 49,
  EDGEFM_ERROR_SELF_TEST = 50,
  EDGEFM_ERROR_FIELDS_DIFFER = 51,
  EDGEFM_ERROR_INCOMPATIBLE = 52, /* see edgefm_check_compatibility */
  EDGEFM_ERROR_BUSY = 53,         /* a reader still uses the spare slot of an edgefm_swap */

  /* Patches and external flash. */
  EDGEFM_ERROR_IO = 56,        /* a callback of an edgefm_storage failed */
  EDGEFM_ERROR_BAD_PATCH = 57, /* not a patch, or a corrupt or incomplete one */

  /* The model needs a part that this build leaves out: 64 plus the part's bit number. */
  EDGEFM_ERROR_NEEDS_FM = 64,
  EDGEFM_ERROR_NEEDS_FFM = 65,
  EDGEFM_ERROR_NEEDS_MLP = 66,
  EDGEFM_ERROR_NEEDS_LISTS = 67,
  EDGEFM_ERROR_NEEDS_ACTIVATIONS = 68,
  EDGEFM_ERROR_NEEDS_F32 = 69,
  EDGEFM_ERROR_NEEDS_F16 = 70,
  EDGEFM_ERROR_NEEDS_INT8 = 71,
  EDGEFM_ERROR_NEEDS_INT4 = 72,
  EDGEFM_ERROR_NEEDS_ID_MAPS = 73,
  EDGEFM_ERROR_NEEDS_ENCODERS = 74,
  EDGEFM_ERROR_NEEDS_HASHING = 75,
  EDGEFM_ERROR_NEEDS_RECOMMENDER = 76,
  EDGEFM_ERROR_NEEDS_CATALOGUE = 77,
  EDGEFM_ERROR_NEEDS_MIXED = 78
};

/* Returns a static message, never NULL. It is empty in a build without message text. */
const char* edgefm_status_text(edgefm_status status);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_STATUS_H_ */
