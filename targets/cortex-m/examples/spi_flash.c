#include "spi_flash.h"

enum { kReadOpcode = 0x03, kCommandSize = 4, kAddressMask = 0xFFFFFF };

/* These two simulate the bus. Real firmware drives its SPI peripheral here. */
static int select_chip(SpiFlash* flash) {
  flash->command_size = 0;
  return !flash->is_disconnected;
}

static unsigned char transfer_byte(SpiFlash* flash, unsigned char sent) {
  ++flash->transferred_size;
  if (flash->command_size < kCommandSize) {
    ++flash->command_size;
    flash->command = flash->command << 8U | sent;
    return 0xFF;
  }
  const uint32_t address = flash->command++ & kAddressMask;
  const int is_read = flash->command >> 24U == kReadOpcode;
  return is_read && address < flash->size ? flash->contents[address] : 0xFF;
}

static int read_flash(void* context, uint32_t offset, void* bytes, uint32_t size) {
  SpiFlash* flash = context;
  if (!select_chip(flash)) return -1;
  ++flash->read_count;
  transfer_byte(flash, kReadOpcode);
  for (int shift = 16; shift >= 0; shift -= 8)
    transfer_byte(flash, (unsigned char)(offset >> shift));
  for (uint32_t i = 0; i < size; ++i) ((unsigned char*)bytes)[i] = transfer_byte(flash, 0xFF);
  return 0;
}

edgefm_storage spi_flash_get_storage(SpiFlash* flash) {
  return (edgefm_storage){.read = read_flash, .context = flash, .size = flash->size};
}
