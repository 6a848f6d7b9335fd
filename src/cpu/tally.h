/* A table that threads fold values into, for histograms and scatters. The first thread
 * works on the table itself and each other one on a copy, so that values which pile
 * into one slot cost nothing extra. Scratch for the copies limits the threads. */
#ifndef CUATOM_CPU_TALLY_H
#define CUATOM_CPU_TALLY_H

#include "backend.h"

typedef struct cuatom_cpu_tally {
    void *table;
    int64_t slots;
    int type, op;

    /* Set by cuatom_cpu_divide_tally. */
    int parts;
    int64_t pitch;
    char *copies;
} cuatom_cpu_tally;

/* Chooses `parts` for the values of `input`, and finds room for their copies. */
cuatom_status cuatom_cpu_divide_tally(cuatom_workspace *workspace, cuatom_cpu_tally *tally,
                                      const cuatom_operand *input);

/* Readies a part's copy; called by the thread that will use it. */
void cuatom_cpu_begin_part(const cuatom_cpu_tally *tally, int64_t part);

/* Folds values[i] into slot[i], skipping negative slots. Without values it counts, in I64. */
void cuatom_cpu_tally_up(const cuatom_cpu_tally *tally, int64_t part, const int64_t *slot,
                         const void *values, int length);

void cuatom_cpu_merge_parts(cuatom_cpu_tally *tally);

#endif
