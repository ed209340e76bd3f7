/* Checks the measurements themselves, on work of known cost. */
#include "harness.h"

__attribute__((naked)) static edgefm_status spin(__attribute__((unused)) uint32_t iteration_count) {
#ifdef __riscv
  __asm__("addi sp, sp, -200; sw a0, (sp); 1: addi a0, a0, -1; bnez a0, 1b; addi sp, sp, 200; ret");
#else
  __asm__(
      ".syntax unified; sub sp, #200; str r0, [sp]; 1: subs r0, #1; bne 1b; add sp, #200; bx lr");
#endif
}

int main(void) {
  const Cost short_loop = measure(spin, 1000);
  require_near((float)short_loop.instructions, 2003, 0.001F, "a short loop's instruction count");
  require_near((float)short_loop.stack, 200, 0, "its stack");
  require_near((float)measure(spin, 2000000).instructions, 4000003, 1e-4F,
               "the instruction count of a loop that wraps the timer");
  return 0;
}
