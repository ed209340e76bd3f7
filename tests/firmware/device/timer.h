/* The core's periodic timer, which calls board_systick_handler. Periods are in ticks of BOARD_MHZ.
 *
 * start_timer        interrupts after each `period`
 * acknowledge_timer  in the handler, lets the timer continue
 * stop_timer         returns the ticks since the last interrupt, or since the start
 * cancel_timer       in the handler, stops the timer and clears a pending interrupt */
#ifndef TIMER_H_
#define TIMER_H_

#include <stdint.h>

#ifdef __riscv

/* The low words of the CLINT's mtime and mtimecmp. No test runs long enough to change a high one.
 */
#define TIME (*(volatile uint32_t*)0x0200BFF8)
#define DEADLINE (*(volatile uint32_t*)0x02004000)

static inline void write_interrupt_mask(uint32_t mask) {
  __asm__ volatile(".option push; .option arch, +zicsr; csrw mie, %0; .option pop" ::"r"(mask));
}

static inline void start_timer(uint32_t period) {
  DEADLINE = TIME + period;
  write_interrupt_mask(1U << 7U);
}

static inline void acknowledge_timer(uint32_t period) { DEADLINE += period; }

static inline void cancel_timer(void) { write_interrupt_mask(0); }

static inline uint32_t stop_timer(uint32_t period) {
  cancel_timer();
  return TIME + period - DEADLINE;
}

#else

typedef struct {
  uint32_t control, reload, current;
} SysTick;
#define SYSTICK ((volatile SysTick*)0xE000E010)

static inline void start_timer(uint32_t period) {
  SYSTICK->reload = period - 1;
  SYSTICK->current = 0;
  SYSTICK->control = 7; /* on, interrupting, from the core's clock */
}

static inline void acknowledge_timer(__attribute__((unused)) uint32_t period) {}

static inline void cancel_timer(void) {
  SYSTICK->control = 4;
  *(volatile uint32_t*)0xE000ED04 = 1U << 25U; /* ICSR.PENDSTCLR */
}

static inline uint32_t stop_timer(uint32_t period) {
  SYSTICK->control = 4;
  return (period - SYSTICK->current) % period;
}

#endif

#endif /* TIMER_H_ */
