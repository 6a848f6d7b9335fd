/* What the mixed calls need from CUDA's runtime. A host program has neither. */
#ifndef TESTS_SIDE_H
#define TESTS_SIDE_H

#include <stdint.h>

void *new_stream(void);

/* By every process on the GPU. */
int64_t device_bytes_in_use(void);

#endif
