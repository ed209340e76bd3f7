/* A stub flash driver. The MPS boards' code memory is RAM, so a write is a memcpy. */
#ifndef FLASH_H_
#define FLASH_H_

#include <string.h>

/* Puts a variable in flash that the program rewrites. */
#define IN_FLASH __attribute__((section(".storage")))

static inline void flash_erase(void* address, size_t size) { memset(address, 0xFF, size); }

static inline void flash_write(void* address, const void* bytes, size_t size) {
  memcpy(address, bytes, size);
}

#endif /* FLASH_H_ */
