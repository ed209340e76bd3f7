#include "board.h"

enum { kWriteString = 0x04, kExitWithStatus = 0x20, kApplicationExit = 0x20026 };

static void call_semihosting(uint32_t operation, const void* argument) {
#ifdef __riscv
  register uint32_t a0 __asm__("a0") = operation;
  register const void* a1 __asm__("a1") = argument;
  /* The three instructions must be uncompressed, and lie in one page. */
  __asm__ volatile(
      ".balign 16; .option push; .option norvc\n"
      "slli zero, zero, 0x1f; ebreak; srai zero, zero, 7; .option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
#else
  register uint32_t r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
#endif
}

void board_print(const char* text) { call_semihosting(kWriteString, text); }

static void print_digits(uint32_t number, int min_digit_count) {
  char text[11];
  char* digit = text + sizeof(text);
  *--digit = '\0';
  for (; number != 0 || min_digit_count > 0; number /= 10, --min_digit_count) {
    *--digit = (char)('0' + number % 10);
  }
  board_print(digit);
}

void board_print_uint(uint32_t number) { print_digits(number, 1); }

void board_print_float(float number) {
  if (number < 0) board_print("-");
  const uint32_t scaled = (uint32_t)(__builtin_fabsf(number) * 10000 + 0.5F);
  print_digits(scaled / 10000, 1);
  board_print(".");
  print_digits(scaled % 10000, 4);
}

void board_exit(int status) {
  const uint32_t reason[2] = {kApplicationExit, (uint32_t)status};
  for (;;) call_semihosting(kExitWithStatus, reason);
}
