/* The lookups of rules/bins.h, arranged to take a block of samples at a time. */
#ifndef CUATOM_CPU_LOOKUP_H
#define CUATOM_CPU_LOOKUP_H

#include "job.h"

/* Writes each sample's bin, or its negative code. `edges` serves the stored lookups. */
void cuatom_cpu_look_up(int64_t *bin, const cuatom_bins *bins, const double *edges, const void *x,
                        int type, int length);

#endif
