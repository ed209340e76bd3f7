/* Compares the runtime's float routines for RV32 with the compiler's own, bit for bit. */
#include "harness.h"

float edgefm_private_multiply_floats(float x, float y);
float edgefm_private_add_floats(float x, float y);
float edgefm_private_subtract_floats(float x, float y);

typedef union {
  uint32_t bits;
  float value;
} Float;

static uint32_t draw_bits(void) {
  static uint32_t state = 1;
  state ^= state << 13U;
  state ^= state >> 17U;
  state ^= state << 5U;
  return state;
}

/* Favors the ends of the exponent's range, and mantissas that give ties, carries or cancellation.
 */
static float draw_operand(void) {
  static const uint8_t kExponents[] = {0,   1,   2,   24,  63,  64,  102, 103,
                                       126, 127, 128, 190, 191, 253, 254, 255};
  const uint32_t choice = draw_bits();
  const uint32_t exponent =
      choice & 1U ? kExponents[choice >> 1U & 15U] : 112 + (choice >> 1U & 31U);
  const uint32_t mask = ~0U << (choice >> 8U & 31U);
  const uint32_t mantissas[] = {draw_bits(), draw_bits() & mask, draw_bits() | mask, ~mask};
  const Float operand = {(choice & 1U << 31U) | exponent << 23U |
                         (mantissas[choice >> 16U & 3U] & 0x7FFFFFU)};
  return operand.value;
}

static void require_same(float value, float expected, const char* operation) {
  const Float actual = {.value = value};
  const Float reference = {.value = expected};
  if (actual.bits == reference.bits) return;
  board_print(operation);
  board_print(" has the bits ");
  board_print_uint(actual.bits);
  board_print(", but should have ");
  board_print_uint(reference.bits);
  board_print("\n");
  board_exit(1);
}

int main(void) {
  for (uint32_t i = 0; i < 200000; ++i) {
    const float x = draw_operand();
    const float y = draw_operand();
    require_same(edgefm_private_multiply_floats(x, y), x * y, "a product");
    require_same(edgefm_private_add_floats(x, y), x + y, "a sum");
    require_same(edgefm_private_subtract_floats(x, y), x - y, "a difference");
  }
  return 0;
}
