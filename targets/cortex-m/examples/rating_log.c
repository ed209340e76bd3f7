#include "rating_log.h"

#include "flash.h"

enum { kCapacity = 512 };
static const uint32_t kErased = 0xFFFFFFFF;

static IN_FLASH Rating records[kCapacity];

/* Returns the index of the first record of `film` at or after `start`, or kCapacity. */
static uint32_t find_record(uint32_t film, uint32_t start) {
  for (uint32_t i = start; i < kCapacity; ++i) {
    if (records[i].film == film) return i;
    if (records[i].film == kErased) break;
  }
  return kCapacity;
}

void log_erase(void) { flash_erase(records, sizeof(records)); }

bool log_append(Rating rating) {
  const uint32_t end = find_record(kErased, 0);
  if (end == kCapacity) return false;
  flash_write(&records[end], &rating, sizeof(rating));
  return true;
}

bool log_next(uint32_t* position, Rating* rating) {
  while (*position < kCapacity && records[*position].film != kErased) {
    *rating = records[(*position)++];
    if (find_record(rating->film, *position) == kCapacity) return true;
  }
  return false;
}

bool log_has(uint32_t film) { return find_record(film, 0) != kCapacity; }
