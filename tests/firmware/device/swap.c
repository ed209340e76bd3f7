/* Preempts the reader and the updater of an edgefm_swap at every instruction. Three models of
 * different shapes rotate through two slots of RAM, and each update first erases its slot.
 * The reported cost is of one acquire and release. */
#include <stdbool.h>
#include <string.h>

#include "case.h"
#include "harness.h"

enum { kModelCount = 3, kMaxAcquireDelay = 64 };

static const uint8_t* const kImages[kModelCount] = {kImage0, kImage1, kImage2};
static EDGEFM_ALIGNED uint8_t slots[2][CASE_SLOT_SIZE];
static uint32_t readers[1];
static edgefm_swap swap = {.readers = readers, .reader_count = 1};
static uint32_t next_version, busy_count, second_delay;
static volatile bool is_task_running, was_preempted;

static void require_true(bool condition, const char* what) {
  require_near(condition ? 1 : 0, 1, 0, what);
}

static void score_request(void) {
  const edgefm_model* model = edgefm_swap_acquire(&swap, 0);
  float score = 0;
  edgefm_deployment_info info;
  REQUIRE_OK(edgefm_score_raw(model, &kRows[0], NULL, 0, &score));
  REQUIRE_OK(edgefm_get_deployment_info(model, &info));
  edgefm_swap_release(&swap, 0);
  require_near(score, kScores[info.user_version], 0.001F, "the acquired model's score");
}

/* Returns the erased slot, or NULL if a reader holds it. */
static uint32_t* erase_spare_slot(void) {
  uint32_t slot_index = 0;
  if (edgefm_swap_reserve(&swap, &slot_index) == EDGEFM_ERROR_BUSY) {
    ++busy_count;
    return NULL;
  }
  uint32_t* const words = (uint32_t*)slots[slot_index];
  for (volatile uint32_t* word = words; word != words + CASE_SLOT_SIZE / 4; ++word) *word = ~0U;
  return words;
}

static void update_model(void) {
  uint32_t* const words = erase_spare_slot();
  if (words == NULL) return;
  memcpy(words, kImages[next_version], CASE_SLOT_SIZE);
  edgefm_model next;
  REQUIRE_OK(edgefm_open_verified(&next, words, CASE_SLOT_SIZE));
  REQUIRE_OK(edgefm_swap_publish(&swap, &next));
  next_version = (next_version + 1) % kModelCount;
}

static void update_twice(void) {
  update_model();
  update_model();
}

/* Resumes the reader in the middle of a second update, as if its download had blocked. */
static void update_and_erase(void) {
  update_model();
  erase_spare_slot();
}

/* The reader runs for `second_delay` between the first update and the next two. */
static void update_and_reschedule(void) {
  update_model();
  schedule_interrupt(update_twice, second_delay);
}

static void (*preempting_work)(void);

static void handle_interrupt(void) {
  was_preempted = is_task_running;
  preempting_work();
}

/* Runs `task` with `work` preempting it at each delay in turn, until the task finishes first or the
 * delay passes `max_delay`. Returns the number of preemptions. */
static uint32_t sweep_preemption(void (*task)(void), void (*work)(void), uint32_t max_delay) {
  preempting_work = work;
  uint32_t delay = 0;
  do {
    is_task_running = true;
    schedule_interrupt(handle_interrupt, ++delay);
    task();
    is_task_running = false;
    wait_for_interrupts();
  } while (was_preempted && delay <= max_delay);
  return delay - 1;
}

/* The control: plain assignment, whose torn copies the sweep must observe. */
static edgefm_model assigned, versions[2];
static uint32_t torn_count;

static void assign_models(void) {
  for (int i = 0; i < 2; ++i) {
    assigned = versions[i];
    __asm__ volatile("" ::: "memory");
  }
}

static void count_torn_model(void) {
  torn_count += memcmp(&assigned, &versions[0], sizeof(assigned)) != 0 &&
                memcmp(&assigned, &versions[1], sizeof(assigned)) != 0;
}

static edgefm_status acquire_and_release(uint32_t reader_index) {
  const edgefm_model* model = edgefm_swap_acquire(&swap, reader_index);
  edgefm_swap_release(&swap, reader_index);
  return model != NULL ? EDGEFM_OK : EDGEFM_ERROR_NOT_OPEN;
}

static edgefm_status run_request(uint32_t unused) {
  score_request();
  return (edgefm_status)unused;
}

static void print_count(const char* what, uint32_t count) {
  board_print(what);
  board_print_uint(count);
  board_print("\n");
}

int main(void) {
  open_case_model(&versions[0]);
  update_model();
  versions[1] = assigned = *edgefm_swap_get_serving(&swap);
  sweep_preemption(assign_models, count_torn_model, UINT32_MAX);
  require_true(torn_count != 0, "whether plain assignment tears");

  print_count("updater preemptions: ", sweep_preemption(update_model, score_request, UINT32_MAX));
  require_true(busy_count == 0, "whether a finished reader lets every update pass");

  uint32_t shortest_request = UINT32_MAX;
  for (int i = 0; i < kModelCount; ++i) {
    update_model();
    const uint32_t instructions = measure(run_request, EDGEFM_OK).instructions;
    if (instructions < shortest_request) shortest_request = instructions;
  }
  uint32_t count = sweep_preemption(score_request, update_twice, UINT32_MAX);
  print_count("reader preemptions: ", count);
  require_true(count >= shortest_request, "whether the sweep covers a request");
  require_true(busy_count != 0, "whether a preempted reader delays the second update");

  sweep_preemption(score_request, update_and_erase, UINT32_MAX);

  count = 0;
  for (second_delay = 1; second_delay <= kMaxAcquireDelay; ++second_delay) {
    count += sweep_preemption(score_request, update_and_reschedule, kMaxAcquireDelay);
  }
  print_count("pairs of preemptions in acquire: ", count);

  report_cost(measure(acquire_and_release, 0),
              sizeof(swap) + sizeof(readers) - sizeof(edgefm_model));
  return 0;
}
