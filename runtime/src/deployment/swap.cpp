// Hazard pointers over two slots. A slot is named by its index plus 1, so that 0 means none.
//
// A reader stores the slot that it saw serving, and then checks that this slot still serves. The
// updater reserves the other slot only if no reader names it. Both orders are sequentially
// consistent, so either the updater sees the reader's word, or the reader sees the change and
// retries. If the reader is preempted until its slot serves again, that slot is complete again.
#include "edgefm/swap.h"

#include "model/model_state.h"

namespace edgefm::runtime {
namespace {

#if __GCC_ATOMIC_INT_LOCK_FREE == 2
uint32_t load_word(const uint32_t& word) { return __atomic_load_n(&word, __ATOMIC_SEQ_CST); }
void store_word(uint32_t& word, uint32_t value) {
  __atomic_store_n(&word, value, __ATOMIC_SEQ_CST);
}
#else
// Without read-modify-write instructions, as on Cortex-M0, Clang calls a library for every atomic
// access. Aligned word accesses are indivisible there, and need only fences.
uint32_t load_word(const volatile uint32_t& word) {
  const uint32_t value = word;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return value;
}
void store_word(volatile uint32_t& word, uint32_t value) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  word = value;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
#endif

bool has_reader(const edgefm_swap* swap, uint32_t reader_index) {
  return swap != nullptr && swap->readers != nullptr && reader_index < swap->reader_count;
}

const edgefm_model* get_model(const edgefm_swap& swap, uint32_t slot) {
  return slot != 0 ? &swap.private_models[slot - 1] : nullptr;
}

}  // namespace
}  // namespace edgefm::runtime

using namespace edgefm::runtime;

const edgefm_model* edgefm_swap_acquire(edgefm_swap* swap, uint32_t reader_index) {
  if (!has_reader(swap, reader_index)) return nullptr;
  uint32_t slot = 0;
  do {
    slot = load_word(swap->private_serving_slot);
    store_word(swap->readers[reader_index], slot);
  } while (slot != load_word(swap->private_serving_slot));
  return get_model(*swap, slot);
}

void edgefm_swap_release(edgefm_swap* swap, uint32_t reader_index) {
  if (has_reader(swap, reader_index)) store_word(swap->readers[reader_index], 0);
}

edgefm_status edgefm_swap_reserve(edgefm_swap* swap, uint32_t* slot_index) {
  if (swap == nullptr || slot_index == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const uint32_t spare_index = load_word(swap->private_serving_slot) == 1 ? 1 : 0;
  // Once reserved, only a reader that is about to retry can name the slot.
  for (uint32_t i = 0; swap->private_is_reserved == 0 && has_reader(swap, i); ++i) {
    if (load_word(swap->readers[i]) == spare_index + 1) return EDGEFM_ERROR_BUSY;
  }
  swap->private_is_reserved = 1;
  *slot_index = spare_index;
  return EDGEFM_OK;
}

edgefm_status edgefm_swap_publish(edgefm_swap* swap, const edgefm_model* next) {
  if (const edgefm_status status = check_open(next)) return status;
  uint32_t slot_index = 0;
  if (const edgefm_status status = edgefm_swap_reserve(swap, &slot_index)) return status;
  swap->private_models[slot_index] = *next;
  swap->private_is_reserved = 0;
  store_word(swap->private_serving_slot, slot_index + 1);
  return EDGEFM_OK;
}

const edgefm_model* edgefm_swap_get_serving(const edgefm_swap* swap) {
  return swap != nullptr ? get_model(*swap, load_word(swap->private_serving_slot)) : nullptr;
}
