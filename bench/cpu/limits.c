/* The speed of memory, with no work done on what is read. */
#include <string.h>

#include "cpu/simd.h"
#include "rows.h"

enum { CHUNK = 1 << 22, CACHE_LINE = 8, AHEAD = 512 };

/* Several streams keep more loads in flight than one. */
CUATOM_CPU_SIMD int64_t read_chunk(const double *x, int streams) {
    const int length = CHUNK / streams;
    int64_t seen[CACHE_LINE] = {0}, all = 0;
    for (int i = 0; i < length; i += CACHE_LINE) {
        for (const double *line = x + i; line < x + CHUNK; line += length) {
            __builtin_prefetch(line + AHEAD);
#pragma omp simd
            for (int k = 0; k < CACHE_LINE; k++)
                seen[k] |= cuatom_bits_f64(line[k]);
        }
    }
    for (int k = 0; k < CACHE_LINE; k++)
        all |= seen[k];
    return all;
}

static bool read_all(const arrays *data, int streams) {
    int64_t seen = 0;
#pragma omp parallel for reduction(| : seen)
    for (int first = 0; first < ELEMENTS; first += CHUNK)
        seen |= read_chunk(data->x + first, streams);
    data->list[0] = seen;
    return true;
}

static bool all_were_read(const arrays *data, int variant) {
    (void)variant;
    int64_t seen = 0;
    for (int i = 0; i < ELEMENTS; i++)
        seen |= cuatom_bits_f64(data->x[i]);
    return data->list[0] == seen;
}

/* The C library copies small and large chunks in different ways. */
static bool copy_all(const arrays *data, int chunk) {
#pragma omp parallel for
    for (int first = 0; first < ELEMENTS; first += chunk)
        memcpy(data->out + first, data->x + first, (size_t)chunk * sizeof(double));
    return true;
}

static bool all_were_copied(const arrays *data, int variant) {
    (void)variant;
    for (int i = 0; i < ELEMENTS; i++)
        if (data->out[i] != data->x[i])
            return false;
    return true;
}

const row limit_rows[] = {
    {"read, 1 stream", BY_READING, 8.0 * ELEMENTS, read_all, all_were_read, 1, false},
    {"read, 4 streams", BY_READING, 8.0 * ELEMENTS, read_all, all_were_read, 4, false},
    {"memcpy, 32 MiB at a time", BY_COPYING, 16.0 * ELEMENTS, copy_all, all_were_copied, CHUNK,
     false},
    {"memcpy, 256 MiB at a time", BY_COPYING, 16.0 * ELEMENTS, copy_all, all_were_copied, 8 * CHUNK,
     false},
    {0},
};
