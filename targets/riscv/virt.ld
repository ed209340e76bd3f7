/* qemu's virt machine for RISC-V, which starts at the first byte of its memory. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x80000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x80400000, LENGTH = 4M
}
INCLUDE sections.ld
