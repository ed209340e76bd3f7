/* Support for the firmware tests' code on a system that has a C library. */
#ifndef HOSTED_H_
#define HOSTED_H_

#include "checks.h"

/* Returns the file's contents in a static buffer, aligned for a model. Exits on failure. */
const uint8_t* read_file(const char* path, size_t* size);

#endif /* HOSTED_H_ */
