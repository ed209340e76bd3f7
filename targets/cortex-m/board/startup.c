/* The reset handler and the vector table. The runtime has no static constructors, so none are run.
 */
#include "board.h"
#include "sections.h"

int main(void);

void board_reset(void) {
#ifdef __ARM_FP
  /* Until CPACR grants access, the first float or Helium instruction faults. */
  *(volatile uint32_t*)0xE000ED88 |= 0xFU << 20U;
  __asm__ volatile("dsb; isb" ::: "memory");
#endif
  /* Sets CCR.UNALIGN_TRP, so that any unaligned access faults. ARMv6-M always has it set. */
#if __ARM_ARCH_ISA_THUMB > 1
  *(volatile uint32_t*)0xE000ED14 |= 1U << 3U;
#endif
  initialize_ram();
  board_exit(main());
}

static void handle_fault(void) {
  board_print("processor fault\n");
  board_exit(70);
}

void board_systick_handler(void) __attribute__((weak, alias("handle_fault")));

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack_top;
  void (*reset)(void);
  void (*faults[13])(void);
  void (*systick)(void);
} kVectors = {
    board_stack_top,
    board_reset,
    {handle_fault, handle_fault, handle_fault, handle_fault, handle_fault, handle_fault,
     handle_fault, handle_fault, handle_fault, handle_fault, handle_fault, handle_fault,
     handle_fault},
    board_systick_handler,
};
