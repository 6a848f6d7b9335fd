/* Exact sums of blocks, for reductions and scans. */
#ifndef CUATOM_CPU_EXACT_H
#define CUATOM_CPU_EXACT_H

#include "cpu/block.h"

/* A sum that is rounded only at the end. All zeros is an empty one. */
typedef struct cuatom_cpu_total {
    cuatom_wide wide;
    int unsettled; /* additions to `wide` since it was last settled */
    int unit;      /* the exponent at which the latest values were split */
} cuatom_cpu_total;

void cuatom_cpu_add_exactly(cuatom_cpu_total *total, const double *x, int length);

/* A sum that can be rounded at every step. */
typedef struct cuatom_cpu_stepper {
    cuatom_running running;
    cuatom_wide wide;
} cuatom_cpu_stepper;

/* A sweep keeps a stepper on the stack for each of its lines. */
enum { CUATOM_CPU_EXACT_SWEEP = 128 };

static inline int64_t cuatom_cpu_exact_sweeps(int64_t lines, int threads) {
    enum { CACHE_LINE = 16 };
    return cuatom_cpu_cover(lines, cuatom_cpu_clamp(cuatom_cpu_cover(lines, threads), CACHE_LINE,
                                                    CUATOM_CPU_EXACT_SWEEP));
}

/* The pieces to cut each line into, so that no thread is idle. */
static inline int64_t cuatom_cpu_exact_pieces(int64_t lines, int threads) {
    return lines < 2L * threads ? cuatom_cpu_cover(threads, lines) : 1;
}

#endif
