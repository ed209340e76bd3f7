/* Raw values to entries, for a model with per-field ids:
 *
 *   EDGEFM_ENTRIES(entries, 8);
 *   edgefm_encode_text(&model, genre_field, "Comedy", &entries);
 *   edgefm_encode_number(&model, age_field, 25, &entries);
 *   status = edgefm_entries_score(&model, &entries, scratch, sizeof(scratch), &prediction);
 *
 * A field without an encoder takes ids, or a dense field's numbers, as they stand. */
#ifndef EDGEFM_ENCODE_H_
#define EDGEFM_ENCODE_H_

#include "edgefm/score.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  EDGEFM_VALUE_MISSING,
  EDGEFM_VALUE_TEXT,
  EDGEFM_VALUE_INTEGER,
  EDGEFM_VALUE_NUMBER, /* NaN is a missing value */
  EDGEFM_VALUE_ENCODED /* `number` is an id, or a dense value that is scaled already */
};

/* In a text field, an integer or an integral number is converted to its decimal digits. Integers
 * and numbers are interchangeable. Text is never parsed or normalized. A vocabulary that stores
 * fingerprints instead of text mistakes an unknown value for a known one at most once in 2^32. */
typedef struct edgefm_value {
  uint32_t type;   /* EDGEFM_VALUE_* */
  uint32_t length; /* of the text, which needs no terminator */
  union {
    const char* text;
    int64_t integer;
    double number;
  } as;
} edgefm_value;

edgefm_value edgefm_text(const char* text); /* NULL is a missing value */
edgefm_value edgefm_integer(int64_t integer);
edgefm_value edgefm_number(double number);
edgefm_value edgefm_missing(void);

/* Lets a C++ initializer omit a member without a warning. */
#if defined(__cplusplus) && __cplusplus >= 201402L
#define EDGEFM_DEFAULT_ZERO = {}
#else
#define EDGEFM_DEFAULT_ZERO
#endif

/* A row being built, in three arrays of `capacity` elements that the caller owns. Initialize it
 * with EDGEFM_ENTRIES, or zero it and set the first four members. Size the arrays as if every value
 * were known and present: the runtime uses the elements past `count` for skipped and omitted
 * fields. */
typedef struct edgefm_entries {
  uint32_t* ids;
  float* values;
  uint16_t* fields;
  uint32_t capacity;
  uint32_t count;
  uint32_t unknown_count; /* values that were skipped or took the unknown id */
  uint32_t missing_count; /* values that were skipped or took the default */
  edgefm_status status;   /* the first failure, so that one check can follow several calls */
  uint32_t field_count;   /* of the model; set by each call */
  struct {
    const void* model_root;
    uint16_t field_end;     /* above every field that was encoded */
    uint16_t skipped_count; /* fields that were encoded and gave no entry */
  } private_state EDGEFM_DEFAULT_ZERO;
} edgefm_entries;

/* Declares `name`, empty, and its arrays. */
#define EDGEFM_ENTRIES(name, capacity)                                                           \
  uint32_t name##_ids[capacity];                                                                 \
  float name##_values[capacity];                                                                 \
  uint16_t name##_fields[capacity];                                                              \
  edgefm_entries name = {name##_ids, name##_values, name##_fields, capacity, 0, 0, 0, EDGEFM_OK, \
                         0,          {NULL, 0, 0}}

/* Resets `entries` for another row. */
void edgefm_entries_clear(edgefm_entries* entries);

/* Encodes each omitted field as a missing value. An omitted list that refuses missing values is
 * encoded as empty. Call it before edgefm_entries_row to score that row by itself. */
edgefm_status edgefm_entries_complete(const edgefm_model* model, edgefm_entries* entries);

/* Points into the arrays. A row of one entry for each field, in order, scores fastest.
 *
 * If encoding failed, every call that takes the row returns that failure. If fields are omitted,
 * the row is a context or a candidate, and the scoring calls return EDGEFM_ERROR_MISSING_VALUE.
 * In both cases `values` carries a tag: pass the row on, and read the arrays through `entries`.
 * A row with none of the catalogue's fields is a context for it: its other omitted fields are
 * encoded as missing. */
edgefm_row edgefm_entries_row(const edgefm_entries* entries);

/* edgefm_score of the row, with omitted fields encoded as by edgefm_entries_complete. `entries`
 * keeps its count. If encoding failed, returns the first failure. */
EDGEFM_NODISCARD edgefm_status edgefm_entries_score(const edgefm_model* model,
                                                    const edgefm_entries* entries, void* scratch,
                                                    size_t scratch_size, float* prediction);

/* Appends one field's entries: at most `count`, or the length that a list is filled to. `values` is
 * a category's value, a list's items, or a number for each column of a dense field, where one
 * missing value stands for all. `weights` is NULL, or has one for each item of a list.
 * A call that fails appends nothing. A second value for a category or a dense field is
 * EDGEFM_ERROR_DUPLICATE_FIELD. */
edgefm_status edgefm_encode(const edgefm_model* model, uint32_t field, const edgefm_value* values,
                            const float* weights, size_t count, edgefm_entries* entries);

/* edgefm_encode for a single value. A list may be encoded item by item, unless it is padded or
 * truncated to a length: that returns EDGEFM_ERROR_DUPLICATE_FIELD, and needs one call of
 * edgefm_encode. */
edgefm_status edgefm_encode_text(const edgefm_model* model, uint32_t field, const char* text,
                                 edgefm_entries* entries);
edgefm_status edgefm_encode_integer(const edgefm_model* model, uint32_t field, int64_t integer,
                                    edgefm_entries* entries);
edgefm_status edgefm_encode_number(const edgefm_model* model, uint32_t field, double number,
                                   edgefm_entries* entries);

/* Looks up the id of `value`, without the field's rules for unknown and missing values. Returns
 * EDGEFM_ERROR_UNKNOWN_VALUE if it has none. */
EDGEFM_NODISCARD edgefm_status edgefm_find_id(const edgefm_model* model, uint32_t field,
                                              const edgefm_value* value, uint32_t* id);

/* A value that has this id, found by scanning the vocabulary; without an encoder, the id itself.
 * Text points into the model's bytes and has no terminator. EDGEFM_ERROR_UNKNOWN_ID if there is
 * none. EDGEFM_ERROR_NOT_IN_MODEL for buckets, hashes and dense fields, and for strings whose text
 * is not stored: convert the model with --keep-vocabulary-text. */
EDGEFM_NODISCARD edgefm_status edgefm_find_value(const edgefm_model* model, uint32_t field,
                                                 uint32_t id, edgefm_value* value);

enum {
  EDGEFM_ENCODER_NONE,
  EDGEFM_ENCODER_STRINGS,
  EDGEFM_ENCODER_INTEGERS,
  EDGEFM_ENCODER_BUCKETS,
  EDGEFM_ENCODER_HASH,
  EDGEFM_ENCODER_SCALE,
  EDGEFM_ENCODER_NUMBERS
};

typedef struct edgefm_encoder_info {
  uint32_t kind;             /* EDGEFM_ENCODER_* */
  uint32_t value_type;       /* input type: EDGEFM_VALUE_TEXT, _INTEGER or _NUMBER */
  uint32_t max_length;       /* a longer list is truncated; 0 for no limit */
  const char* weight_column; /* the column of a weighted list's weights, or "" */
  const char* length_column; /* the optional column of a padded list's length, or "" */
  uint32_t takes_datetime;   /* 1 if the number is a time in seconds since 1970-01-01 00:00 */
} edgefm_encoder_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_encoder(const edgefm_model* model, uint32_t field,
                                                  edgefm_encoder_info* info);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_ENCODE_H_ */
