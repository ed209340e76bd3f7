/* Predicts a rating from raw values, with the model that train.py converted.
 *
 * Usage: rate USER_ID MOVIE_ID OCCUPATION AGE [GENRE...] */
#include <edgefm/edgefm.h>
#include <stdio.h>
#include <stdlib.h>

#include "movies.h" /* written by `edgefm embed` */

enum { kFirstGenre = 5, kMaxGenres = 8 };

static edgefm_model model;
static _Alignas(EDGEFM_ALIGNMENT) unsigned char scratch[MOVIES_SCRATCH_SIZE];

static void check(edgefm_status status) {
  if (status == EDGEFM_OK) return;
  fprintf(stderr, "rate: %s\n", edgefm_status_text(status));
  exit(1);
}

int main(int argc, char** argv) {
  if (argc < kFirstGenre || argc > kFirstGenre + kMaxGenres) {
    fprintf(stderr, "usage: rate USER_ID MOVIE_ID OCCUPATION AGE [GENRE...]\n");
    return 2;
  }
  check(edgefm_open(&model, movies_bytes, MOVIES_SIZE));

  edgefm_value genres[kMaxGenres];
  const size_t genre_count = (size_t)(argc - kFirstGenre);
  for (size_t i = 0; i < genre_count; ++i) genres[i] = edgefm_text(argv[kFirstGenre + i]);

  /* `entries` records the first failure, which scoring then reports. */
  EDGEFM_ENTRIES(entries, 4 + kMaxGenres);
  edgefm_encode_integer(&model, MOVIES_FIELD_USER_ID, strtol(argv[1], NULL, 10), &entries);
  edgefm_encode_integer(&model, MOVIES_FIELD_MOVIE_ID, strtol(argv[2], NULL, 10), &entries);
  edgefm_encode_text(&model, MOVIES_FIELD_OCCUPATION, argv[3], &entries);
  edgefm_encode_number(&model, MOVIES_FIELD_AGE, strtod(argv[4], NULL), &entries);
  edgefm_encode(&model, MOVIES_FIELD_GENRES, genres, NULL, genre_count, &entries);

  float rating = 0;
  check(edgefm_entries_score(&model, &entries, scratch, sizeof(scratch), &rating));
  if (entries.unknown_count != 0) {
    fprintf(stderr, "rate: skipped %u unknown values\n", (unsigned)entries.unknown_count);
  }
  printf("%.4f\n", rating);
  return 0;
}
