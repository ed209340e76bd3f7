/* The emulated board's interface: a console and an exit status, through semihosting.
 * Nothing here needs a heap or the C library's stdio. */
#ifndef BOARD_H_
#define BOARD_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void board_print(const char* text);
void board_print_uint(uint32_t number);
/* With four decimals. The magnitude must be under 400,000. */
void board_print_float(float number);

/* Exits qemu with `status`. Returning from main also calls this. */
__attribute__((noreturn)) void board_exit(int status);

/* Firmware that turns on the SysTick interrupt, or on RISC-V the timer interrupt, defines this. */
void board_systick_handler(void);

#ifdef __cplusplus
}
#endif

#endif /* BOARD_H_ */
