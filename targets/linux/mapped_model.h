/* A model read in place from a file. Processes that map one file share its memory. */
#ifndef MAPPED_MODEL_H_
#define MAPPED_MODEL_H_

#include <edgefm/edgefm.h>

typedef struct {
  edgefm_model model;
  void* bytes;
  size_t size;
} MappedModel;

/* Returns NULL, or an error message. Replace a mapped file by rename, never by writing into it. */
const char* map_model(const char* path, MappedModel* mapped);
void unmap_model(MappedModel* mapped);

#endif /* MAPPED_MODEL_H_ */
