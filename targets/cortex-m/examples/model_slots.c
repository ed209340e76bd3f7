#include "model_slots.h"

#include "flash.h"

static IN_FLASH EDGEFM_ALIGNED unsigned char flash_slots[2][SLOT_SIZE];

uint32_t get_user_version(const edgefm_model* model) {
  edgefm_deployment_info info;
  return edgefm_get_deployment_info(model, &info) == EDGEFM_OK ? info.user_version : 0;
}

static edgefm_status validate_and_publish(ModelSlots* slots, int slot,
                                          const edgefm_model* candidate) {
  edgefm_status status = edgefm_check_replacement(candidate, slots->fields_fingerprint,
                                                  slots->scratch, slots->scratch_size);
  if (status == EDGEFM_OK && slots->check != NULL) status = slots->check(candidate);
  const edgefm_model* serving = edgefm_swap_get_serving(&slots->swap);
  if (status == EDGEFM_OK && serving != NULL) {
    /* An older version would serve only until the next start-up. */
    if (get_user_version(candidate) <= get_user_version(serving)) {
      return EDGEFM_ERROR_INVALID_ARGUMENT;
    }
    status = edgefm_check_compatibility(candidate, serving, &slots->compatibility, NULL);
  }
  if (status == EDGEFM_OK) status = edgefm_swap_publish(&slots->swap, candidate);
  if (status == EDGEFM_OK) slots->spare_slot = 1 - slot;
  return status;
}

edgefm_status slots_boot(ModelSlots* slots) {
  memset(slots->readers, 0, sizeof(slots->readers));
  slots->swap = (edgefm_swap){.readers = slots->readers, .reader_count = SLOTS_READER_COUNT};
  slots->spare_slot = 0;
  /* The file header stores the length, so trailing erased bytes are ignored. */
  edgefm_model models[2];
  edgefm_status statuses[2];
  for (int slot = 0; slot < 2; ++slot) {
    statuses[slot] = edgefm_open(&models[slot], flash_slots[slot], SLOT_SIZE);
  }
  /* The older model first: power may have failed before the newer one was compared with it. */
  const int older = get_user_version(&models[1]) < get_user_version(&models[0]);
  for (int i = 0; i < 2; ++i) {
    const int slot = older ^ i;
    if (statuses[slot] == EDGEFM_OK)
      statuses[slot] = validate_and_publish(slots, slot, &models[slot]);
  }
  return statuses[0] == EDGEFM_OK ? EDGEFM_OK : statuses[1];
}

edgefm_status slots_begin_download(ModelSlots* slots, unsigned char** slot) {
  /* Both kinds of slot alternate together, but start-up may have offset their indices. */
  uint32_t swap_slot_index = 0;
  const edgefm_status status = edgefm_swap_reserve(&slots->swap, &swap_slot_index);
  if (status != EDGEFM_OK) return status;
  *slot = flash_slots[slots->spare_slot];
  flash_erase(*slot, SLOT_SIZE);
  return EDGEFM_OK;
}

const unsigned char* slots_get_serving_bytes(const ModelSlots* slots) {
  return flash_slots[1 - slots->spare_slot];
}

edgefm_status slots_adopt(ModelSlots* slots, const unsigned char* image) {
  unsigned char* const slot = flash_slots[slots->spare_slot];
  edgefm_model candidate;
  edgefm_status status = edgefm_open(&candidate, image, (size_t)(slot + SLOT_SIZE - image));
  if (status == EDGEFM_OK) status = validate_and_publish(slots, slots->spare_slot, &candidate);
  if (status != EDGEFM_OK) flash_erase(slot, SLOT_SIZE);
  return status;
}
