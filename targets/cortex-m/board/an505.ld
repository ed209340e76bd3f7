/* qemu's mps2-an505 (Cortex-M33), in the secure state in which it starts. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x38000000, LENGTH = 2M
}
INCLUDE sections.ld
