#include "mapped_model.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char* map_model(const char* path, MappedModel* mapped) {
  const int file = open(path, O_RDONLY);
  if (file < 0) return strerror(errno);
  struct stat file_status;
  mapped->bytes = MAP_FAILED;
  if (fstat(file, &file_status) == 0) {
    mapped->size = (size_t)file_status.st_size;
    mapped->bytes = mmap(NULL, mapped->size, PROT_READ, MAP_SHARED, file, 0);
  }
  const int error = errno;
  close(file);
  if (mapped->bytes == MAP_FAILED) return strerror(error);

  const edgefm_status status = edgefm_open(&mapped->model, mapped->bytes, mapped->size);
  if (status == EDGEFM_OK) return NULL;
  unmap_model(mapped);
  return edgefm_status_text(status);
}

void unmap_model(MappedModel* mapped) { munmap(mapped->bytes, mapped->size); }
