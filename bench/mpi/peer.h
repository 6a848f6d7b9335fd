/* The local half of what codes do today: CUB, then cudaMemcpy to the host. */
#ifndef BENCH_MPI_PEER_H
#define BENCH_MPI_PEER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct located {
    double value;
    int64_t index;
} located;

/* Allocates for inputs of up to n elements, so that no timed call has to. */
void cub_prepare(int64_t n);
double cub_min(const double *x, int64_t n);
located cub_minloc(const double *x, int64_t n);

#ifdef __cplusplus
}
#endif

#endif
