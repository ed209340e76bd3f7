/* The symbols of sections.ld that start-up code uses. */
#ifndef SECTIONS_H_
#define SECTIONS_H_

#include <stdint.h>

extern uint32_t board_stack_top[];
extern const uint32_t board_data_image[];
extern uint32_t board_data_start[], board_data_end[];
extern uint32_t board_bss_start[], board_bss_end[];

/* Copies .data and clears .bss. Volatile keeps the loops from becoming calls into the C library. */
static inline void initialize_ram(void) {
  const uint32_t* image = board_data_image;
  for (volatile uint32_t* word = board_data_start; word != board_data_end; ++word) *word = *image++;
  for (volatile uint32_t* word = board_bss_start; word != board_bss_end; ++word) *word = 0;
}

#endif /* SECTIONS_H_ */
