/* Shared by the test firmware: measurement, and the report that check.sh reads. */
#ifndef HARNESS_H_
#define HARNESS_H_

#include "checks.h"

typedef struct {
  uint32_t instructions; /* executed, which is not cycles */
  uint32_t stack;        /* peak bytes */
} Cost;

/* Runs work(argument) once, and requires that it succeeds. The cost includes `work` itself. */
Cost measure(edgefm_status (*work)(uint32_t argument), uint32_t argument);

/* Measures work(0) to work(count - 1): the mean of instructions, and the peak of stack. */
Cost measure_each(edgefm_status (*work)(uint32_t index), uint32_t count);

/* Calls `handler` once, from the timer interrupt. `delay` is positive, and its unit is a little
 * less than one instruction, so consecutive delays reach every preemption point. A handler may
 * schedule another. */
void schedule_interrupt(void (*handler)(void), uint32_t delay);
void wait_for_interrupts(void);

/* Opens the case's model, once, measuring that too. */
void open_case_model(edgefm_model* model);

/* Prints the figures of the case. `memory` is what the caller holds besides the edgefm_model. */
void report_cost(Cost cost, uint32_t memory);

#endif /* HARNESS_H_ */
