#include <stddef.h>

#include "side.h"

void *new_stream(void) {
    return NULL;
}

int64_t device_bytes_in_use(void) {
    return 0;
}
