/* A driver for a simulated SPI NOR flash, which the processor cannot address. */
#ifndef SPI_FLASH_H_
#define SPI_FLASH_H_

#include <edgefm/edgefm.h>

typedef struct {
  /* The simulated chip. */
  const unsigned char* contents;
  uint32_t size;
  int is_disconnected;
  uint32_t command_size; /* bytes received since the chip was selected */
  uint32_t command;      /* the opcode and the address */

  /* The bus traffic so far. */
  uint32_t read_count;
  uint32_t transferred_size;
} SpiFlash;

/* The whole chip, as a read-only slot. */
edgefm_storage spi_flash_get_storage(SpiFlash* flash);

#endif /* SPI_FLASH_H_ */
