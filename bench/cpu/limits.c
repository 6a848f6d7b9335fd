/* The speed of memory, with no work done on what is read. */
#include <string.h>

#include "cpu/simd.h"
#include "rows.h"

enum { CHUNK = 1 << 22, STREAMS = 4 };

/* Several streams keep more loads in flight than one. */
CUATOM_CPU_SIMD int64_t read_chunk(const double *x, int streams) {
    const int length = CHUNK / STREAMS;
    int64_t seen = 0;
    if (streams == 1) {
#pragma omp simd reduction(| : seen)
        for (int i = 0; i < CHUNK; i++)
            seen |= cuatom_bits_f64(x[i]);
        return seen;
    }
    const double *second = x + length, *third = second + length, *fourth = third + length;
#pragma omp simd reduction(| : seen)
    for (int i = 0; i < length; i++)
        seen |= cuatom_bits_f64(x[i]) | cuatom_bits_f64(second[i]) | cuatom_bits_f64(third[i]) |
                cuatom_bits_f64(fourth[i]);
    return seen;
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
    {"read, 4 streams", BY_READING, 8.0 * ELEMENTS, read_all, all_were_read, STREAMS, false},
    {"memcpy, 32 MiB at a time", BY_COPYING, 16.0 * ELEMENTS, copy_all, all_were_copied, CHUNK,
     false},
    {"memcpy, 256 MiB at a time", BY_COPYING, 16.0 * ELEMENTS, copy_all, all_were_copied, 8 * CHUNK,
     false},
    {0},
};
