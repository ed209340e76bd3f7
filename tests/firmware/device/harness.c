#include "harness.h"

#include "timer.h"

/* From model.S.in and the board's sections.ld. */
extern const uint8_t case_model[], case_model_end[];
extern const uint8_t board_library_start[], board_library_end[];
extern const uint8_t board_data_start[], board_library_data_end[];
extern uint32_t board_bss_end[];

/* run.sh gives an instruction 256 ns, so the timer wraps after a whole number of them. */
#define TICKS_PER_1000_INSTRUCTIONS (256U * BOARD_MHZ)
#define INSTRUCTIONS_PER_WRAP (BOARD_MHZ > 10 ? 500000U : 1500000U)
#define TICKS_PER_WRAP (INSTRUCTIONS_PER_WRAP / 1000 * TICKS_PER_1000_INSTRUCTIONS)
#define STACK_FILL_PATTERN 0xDEADC0DEU
#define MAX_STACK_WORD_COUNT 2048

static volatile uint32_t wrap_count;

static void (*volatile scheduled_handler)(void);

void board_systick_handler(void) {
  void (*const handler)(void) = scheduled_handler;
  if (handler == NULL) {
    ++wrap_count;
    acknowledge_timer(TICKS_PER_WRAP);
    return;
  }
  cancel_timer();
  scheduled_handler = NULL;
  handler();
}

void schedule_interrupt(void (*handler)(void), uint32_t delay) {
  scheduled_handler = handler;
  start_timer(delay * (TICKS_PER_1000_INSTRUCTIONS / 1000) + 1);
}

void wait_for_interrupts(void) {
  while (scheduled_handler != NULL) {
  }
}

__attribute__((noipa)) static Cost measure_with_overhead(edgefm_status (*work)(uint32_t),
                                                         uint32_t argument) {
  uint32_t* top;
#ifdef __riscv
  __asm__ volatile("mv %0, sp" : "=r"(top));
#else
  __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
  volatile uint32_t* const bottom =
      top - board_bss_end > MAX_STACK_WORD_COUNT ? top - MAX_STACK_WORD_COUNT : board_bss_end;
  for (volatile uint32_t* word = bottom; word != top; ++word) *word = STACK_FILL_PATTERN;

  wrap_count = 0;
  start_timer(TICKS_PER_WRAP);
  const edgefm_status status = work(argument);
  const uint32_t ticks = stop_timer(TICKS_PER_WRAP);

  volatile uint32_t* touched = bottom;
  while (touched != top && *touched == STACK_FILL_PATTERN) ++touched;
  require_ok(status, "the measured call");
  if (touched == bottom) {
    board_print("stack usage exceeds the area filled with STACK_FILL_PATTERN\n");
    board_exit(1);
  }
  const Cost cost = {
      wrap_count * INSTRUCTIONS_PER_WRAP +
          (ticks * 1000 + TICKS_PER_1000_INSTRUCTIONS / 2) / TICKS_PER_1000_INSTRUCTIONS,
      (uint32_t)(top - touched) * 4};
  return cost;
}

static edgefm_status do_nothing(uint32_t argument) { return (edgefm_status)argument; }

Cost measure(edgefm_status (*work)(uint32_t), uint32_t argument) {
  Cost cost = measure_with_overhead(work, argument);
  cost.instructions -= measure_with_overhead(do_nothing, EDGEFM_OK).instructions;
  return cost;
}

Cost measure_each(edgefm_status (*work)(uint32_t), uint32_t count) {
  Cost all = {count / 2, 0};
  for (uint32_t i = 0; i < count; ++i) {
    const Cost one = measure(work, i);
    all.instructions += one.instructions;
    if (one.stack > all.stack) all.stack = one.stack;
  }
  all.instructions /= count;
  return all;
}

static edgefm_model* model_to_open;
static Cost open_cost;

static edgefm_status open_model(uint32_t size) {
  return edgefm_open(model_to_open, case_model, size);
}

void open_case_model(edgefm_model* model) {
  model_to_open = model;
  open_cost = measure(open_model, (uint32_t)(case_model_end - case_model));
}

void report_cost(Cost cost, uint32_t memory) {
  const uint32_t library_data = (uint32_t)(board_library_data_end - board_data_start);
  /* In the order of the columns of budgets.txt. */
  const uint32_t figures[] = {cost.instructions,
                              (uint32_t)(board_library_end - board_library_start) + library_data,
                              sizeof(edgefm_model) + memory + library_data + cost.stack,
                              cost.stack,
                              open_cost.stack,
                              open_cost.instructions,
                              (uint32_t)(case_model_end - case_model)};
  board_print("figures:");
  for (size_t i = 0; i < sizeof(figures) / sizeof(figures[0]); ++i) {
    board_print(" ");
    board_print_uint(figures[i]);
  }
  board_print("\n");
}
