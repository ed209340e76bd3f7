/* The layout on every board, whose own script gives the regions FLASH and RAM.
 * There is no heap: `end` and `_sbrk` are left undefined, so reaching malloc is a link error. */
ENTRY(board_reset)

SECTIONS
{
  .text : {
    KEEP(*(.vectors))
    /* Sections from static libraries are contiguous, so that firmware can report its size. */
    board_library_start = .;
    *.a:*(.text .text.* .rodata .rodata.* .srodata*)
    board_library_end = .;
    *(.text .text.* .rodata .rodata.* .srodata*)
  } > FLASH

  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : ALIGN(4) {
    board_data_start = .;
    *.a:*(.data .data.* .sdata* .bss .bss.* .sbss* COMMON)
    board_library_data_end = .;
    *(.data .data.* .sdata*)
    . = ALIGN(4);
    board_data_end = .;
  } > RAM AT > FLASH
  board_data_image = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(4) {
    board_bss_start = .;
    *(.bss .bss.* .sbss* COMMON)
    . = ALIGN(4);
    board_bss_end = .;
  } > RAM

  /* Flash that the program rewrites at run time. It is not part of the image. */
  .storage (NOLOAD) : { *(.storage .storage.*) board_flash_end = .; } > FLASH
  PROVIDE(board_flash_limit = LENGTH(FLASH));
  ASSERT(board_flash_end - ORIGIN(FLASH) <= board_flash_limit, "flash usage exceeds board_flash_limit")

  /* Simulated downloads, which do not count against board_flash_limit. */
  .downloads : { *(.downloads) } > FLASH

  .init_array : { KEEP(*(.init_array*)) } > FLASH
  ASSERT(SIZEOF(.init_array) == 0, "start-up runs no static constructors")

  board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
  PROVIDE(board_ram_limit = LENGTH(RAM));
  ASSERT(ORIGIN(RAM) + board_ram_limit >= board_bss_end + 2K, "less than 2 KB of RAM is left for the stack")
}
