#include "hosted.h"

#include <stdio.h>
#include <stdlib.h>

void board_print(const char* text) { fputs(text, stdout); }
void board_print_uint(uint32_t number) { printf("%lu", (unsigned long)number); }
void board_print_float(float number) { printf("%g", number); }
void board_exit(int status) { exit(status); }

const uint8_t* read_file(const char* path, size_t* size) {
  static EDGEFM_ALIGNED uint8_t contents[4 << 20];
  FILE* file = path != NULL ? fopen(path, "rb") : NULL;
  if (file != NULL) *size = fread(contents, 1, sizeof(contents), file);
  if (file == NULL || !feof(file)) {
    fprintf(stderr, "the argument must be a readable file of less than 4 MiB\n");
    exit(2);
  }
  fclose(file);
  return contents;
}
