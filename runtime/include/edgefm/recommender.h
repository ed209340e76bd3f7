/* RFGF's explanations, new users and new items.
 *
 * An RFGF model is an FM with two fields, so edgefm_score serves the users it was trained on. The
 * calls here need the model's optional recommender data, and give EDGEFM_ERROR_NOT_IN_MODEL without
 * it. Users and items are ids of their fields, as the encoders give them.
 *
 * A user who was not in training is a vector of k + 1 floats: k factors, then a bias. It stands in
 * for the user's row:  raw = model's bias + user's bias + item's bias + factors . item's factors */
#ifndef EDGEFM_RECOMMENDER_H_
#define EDGEFM_RECOMMENDER_H_

#include "edgefm/score.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The two sides of a rating, which are also the model's field numbers. */
enum { EDGEFM_USER, EDGEFM_ITEM };

/* Sizes for k factors, for static arrays. They are the same on every target. */
#define EDGEFM_FOLD_IN_STATE_SIZE(k) (16 + 2 * ((k) + 1) * ((k) + 4))
#define EDGEFM_RECOMMENDER_SCRATCH_SIZE(k) (2 * ((k) + 1) * ((k) + 10))

typedef struct edgefm_recommender_info {
  uint32_t vector_size;     /* floats in a new user's vector: k + 1 */
  uint32_t state_size;      /* bytes of fold-in state */
  uint32_t scratch_size;    /* bytes of scratch for any call in this header */
  uint32_t trait_counts[2]; /* by side */
  uint32_t can_explain;     /* 0 if the data for explanations was dropped */
  float lowest_rating;
  float highest_rating;
} edgefm_recommender_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_recommender_info(const edgefm_model* model,
                                                           edgefm_recommender_info* info);

/* ---- Side features ---- */

/* A trait is one value of an attribute: "Comedy" of "genre", or the range "25 to <35" of "age".
 * Each side numbers its traits from 0. Retraining renumbers them, so save the raw values. */
typedef struct edgefm_trait_info {
  const char* attribute; /* both point into the model's bytes */
  const char* value;
  uint32_t is_range; /* not 0 if the attribute takes numbers */
} edgefm_trait_info;

EDGEFM_NODISCARD edgefm_status edgefm_get_trait(const edgefm_model* model, uint32_t side,
                                                uint32_t trait, edgefm_trait_info* info);

/* Find a user's trait by its exact text, or by a number in its range. They give
 * EDGEFM_ERROR_UNKNOWN_FIELD for no such attribute, EDGEFM_ERROR_UNKNOWN_VALUE for text that
 * training never saw, and EDGEFM_ERROR_WRONG_TYPE if the attribute needs the other call. */
EDGEFM_NODISCARD edgefm_status edgefm_find_trait(const edgefm_model* model, const char* attribute,
                                                 const char* value, uint32_t* trait);
EDGEFM_NODISCARD edgefm_status edgefm_find_trait_by_number(const edgefm_model* model,
                                                           const char* attribute, float value,
                                                           uint32_t* trait);

/* A new user's or item's distinct traits, in any order. A NULL profile is empty. */
typedef struct edgefm_profile {
  const uint32_t* traits;
  uint32_t count;
} edgefm_profile;

/* ---- New users ---- */

/* Writes the vector of a user who has rated nothing. `user_size` counts floats. */
EDGEFM_NODISCARD edgefm_status edgefm_cold_start(const edgefm_model* model,
                                                 const edgefm_profile* profile, float* user,
                                                 size_t user_size);

/* Fold-in learns a user from their ratings, in a state whose size does not grow with them.
 * The state is aligned to EDGEFM_ALIGNMENT and holds no pointers: to save or restore it, copy its
 * bytes. Every call checks it, and gives EDGEFM_ERROR_BAD_STATE if it is corrupt or
 * EDGEFM_ERROR_OTHER_MODEL if it was begun with any other model. A failed call changes nothing. */
EDGEFM_NODISCARD edgefm_status edgefm_fold_in_begin(const edgefm_model* model, void* state,
                                                    size_t state_size);

/* Adds one rating, which must lie within the model's range (else EDGEFM_ERROR_INVALID_ARGUMENT),
 * of an item that the model knows (else EDGEFM_ERROR_UNKNOWN_ID). An item added twice counts
 * twice: to change a rating, or to move to a new model, begin again and replay a log. */
EDGEFM_NODISCARD edgefm_status edgefm_fold_in_add(const edgefm_model* model, void* state,
                                                  size_t state_size, uint32_t item, float rating);

/* Validates a restored state, and sets `rating_count`. */
EDGEFM_NODISCARD edgefm_status edgefm_fold_in_count(const edgefm_model* model, const void* state,
                                                    size_t state_size, uint32_t* rating_count);

/* Writes the user's vector; with no ratings, that of edgefm_cold_start. The state does not depend
 * on the profile, which may therefore change between calls. */
EDGEFM_NODISCARD edgefm_status edgefm_fold_in_solve(const edgefm_model* model, const void* state,
                                                    size_t state_size,
                                                    const edgefm_profile* profile, void* scratch,
                                                    size_t scratch_size, float* user,
                                                    size_t user_size);

/* A new user's predicted rating of one item, after the clamp. */
EDGEFM_NODISCARD edgefm_status edgefm_score_new_user(const edgefm_model* model, const float* user,
                                                     size_t user_size, uint32_t item,
                                                     float* prediction);

/* The score before the clamp, which orders the best items too. */
EDGEFM_NODISCARD edgefm_status edgefm_score_new_user_raw(const edgefm_model* model,
                                                         const float* user, size_t user_size,
                                                         uint32_t item, float* score);

/* ---- New items ---- */

/* As edgefm_find_trait and edgefm_find_trait_by_number, for an item's trait. */
EDGEFM_NODISCARD edgefm_status edgefm_find_item_trait(const edgefm_model* model,
                                                      const char* attribute, const char* value,
                                                      uint32_t* trait);
EDGEFM_NODISCARD edgefm_status edgefm_find_item_trait_by_number(const edgefm_model* model,
                                                                const char* attribute, float value,
                                                                uint32_t* trait);

/* Writes the vector of the training user `id`, in the form of a new user's. */
EDGEFM_NODISCARD edgefm_status edgefm_get_user_vector(const edgefm_model* model, uint32_t id,
                                                      float* user, size_t user_size);

/* The raw score of an item that the model lacks: that of the unknown item with the traits in
 * `item`. edgefm_predict_from_raw applies the clamp. */
EDGEFM_NODISCARD edgefm_status edgefm_score_new_item_raw(const edgefm_model* model,
                                                         const float* user, size_t user_size,
                                                         const edgefm_profile* item, float* score);

/* ---- Explanations ---- */

enum {
  EDGEFM_TERM_MEAN,       /* the mean rating in training */
  EDGEFM_TERM_LATENT,     /* dot product of the user's and the item's own factors */
  EDGEFM_TERM_BIAS,       /* the user's or the item's bias */
  EDGEFM_TERM_NEIGHBOURS, /* contribution of similar users or similar items */
  EDGEFM_TERM_TRAIT       /* contribution of one trait; see edgefm_get_trait */
};

typedef struct edgefm_term {
  uint16_t kind;  /* EDGEFM_TERM_* */
  uint16_t side;  /* for a bias, neighbors or a trait */
  uint32_t trait; /* for a trait */
  float value;
} edgefm_term;

/* Terms that add up to the raw score: the mean, the latent match, then for each side its bias,
 * its neighbors and its traits. That is six, plus one for each trait of the user and the item.
 * With EDGEFM_ERROR_BUFFER_TOO_SMALL, `count` is set to the capacity needed. */
typedef struct edgefm_explanation {
  edgefm_term* terms; /* the caller's array */
  uint32_t capacity;
  uint32_t count;
} edgefm_explanation;

EDGEFM_NODISCARD edgefm_status edgefm_explain(const edgefm_model* model, uint32_t user,
                                              uint32_t item, void* scratch, size_t scratch_size,
                                              edgefm_explanation* explanation);

/* `profile` is the one that `user` was computed from. A new user's EDGEFM_TERM_NEIGHBOURS is 0. */
EDGEFM_NODISCARD edgefm_status edgefm_explain_new_user(const edgefm_model* model, const float* user,
                                                       size_t user_size,
                                                       const edgefm_profile* profile, uint32_t item,
                                                       void* scratch, size_t scratch_size,
                                                       edgefm_explanation* explanation);

#ifdef __cplusplus
}
#endif

#endif /* EDGEFM_RECOMMENDER_H_ */
