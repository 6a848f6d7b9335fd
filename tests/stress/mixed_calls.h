/* A call of each family with its check, for threads: unlike the recipes, they share nothing. */
#ifndef TESTS_MIXED_CALLS_H
#define TESTS_MIXED_CALLS_H

#include <stdbool.h>
#include <stdint.h>

#include "cuatom.h"

enum { KEYS = 97 };

typedef struct request {
    cuatom_context *ctx;
    int64_t n;
    const double *x, *x_on_host;      /* whole numbers */
    const int32_t *key, *key_on_host; /* from 0 to below KEYS */
    void *out, *out_on_host;          /* room for n + KEYS words */
    bool async;
} request;

typedef struct mixed_call {
    const char *name;
    bool (*is_right)(const request *r);
} mixed_call;

extern const mixed_call mixed_calls[];
extern const int mixed_call_count;

#endif
