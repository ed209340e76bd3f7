/* The reset and trap handlers of a RISC-V core in machine mode. The rest of the board is that of
 * ../cortex-m/board. */
#include "board.h"
#include "sections.h"

/* -march=rv32imc does not enable the instructions for control and status registers. */
#define WITH_ZICSR(instructions) ".option push; .option arch, +zicsr\n" instructions "\n.option pop"

int main(void);

static void handle_fault(void) {
  board_print("processor fault\n");
  board_exit(70);
}

void board_systick_handler(void) __attribute__((weak, alias("handle_fault")));

__attribute__((interrupt("machine"), aligned(4))) static void handle_trap(void) {
  const uint32_t timer_interrupt = 0x80000007;
  uint32_t cause = 0;
  __asm__ volatile(WITH_ZICSR("csrr %0, mcause") : "=r"(cause));
  if (cause != timer_interrupt) handle_fault();
  board_systick_handler();
}

__attribute__((used)) void board_start(void) {
  initialize_ram();
  /* Sets mstatus.MIE. Each interrupt stays masked until its bit of mie is set. */
  __asm__ volatile(WITH_ZICSR("csrw mtvec, %0; csrsi mstatus, 8")::"r"(handle_trap));
  board_exit(main());
}

__attribute__((naked, section(".vectors"))) void board_reset(void) {
  __asm__("la sp, board_stack_top; tail board_start");
}
