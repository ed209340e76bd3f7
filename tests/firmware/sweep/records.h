/* The sweep's file: concatenated cases, then a word of 0. A case is a SweepCase, its model and its
 * rows, and a row is a SweepRow, its ids, its values and its fields. Each part starts at a multiple
 * of SWEEP_ALIGNMENT. */
#ifndef SWEEP_RECORDS_H_
#define SWEEP_RECORDS_H_

#include <stdint.h>

#define SWEEP_ALIGNMENT 16U
#define SWEEP_SCRATCH_SIZE 4096U

typedef struct {
  uint32_t model_size;
  uint32_t row_count;
  float tolerance; /* relative to max(abs(score), 1) */
  char name[36];
} SweepCase;

typedef struct {
  uint16_t count;
  uint8_t has_values;
  uint8_t has_fields;
  /* The portable path's results. */
  int32_t status;
  float raw;
  float prediction;
} SweepRow;

#endif /* SWEEP_RECORDS_H_ */
