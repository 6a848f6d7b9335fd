/* Reads a field a block at a time, with its mask and filter applied. */
#ifndef CUATOM_CPU_BLOCK_H
#define CUATOM_CPU_BLOCK_H

#include "cpu/layout.h"
#include "cpu/threads.h"

typedef struct cuatom_cpu_block {
    cuatom_cpu_span span;
    int type;
    int count;               /* the elements selected */
    const void *x;           /* dense; absolute values where those are asked for */
    const uint8_t *selected; /* 0 or 1 for each element, or NULL when all are selected */

    const cuatom_field *field;
    int64_t end;
    uint8_t flags[CUATOM_CPU_BLOCK];
    cuatom_cpu_buffer gathered, spare;
} cuatom_cpu_block;

void cuatom_cpu_read(cuatom_cpu_block *block, const cuatom_field *field, cuatom_cpu_span span);

/* Prepares for cuatom_cpu_next to read part of a line. */
static inline void cuatom_cpu_open(cuatom_cpu_block *block, const cuatom_field *field, int64_t line,
                                   cuatom_cpu_range range) {
    block->span = (cuatom_cpu_span){line, range.first, 0};
    block->field = field;
    block->end = range.end;
}

/* Reads the next block; false at the end of the range. */
bool cuatom_cpu_next(cuatom_cpu_block *block);

static inline bool cuatom_cpu_is_selected(const cuatom_cpu_block *block, int i) {
    return !block->selected || block->selected[i];
}

#endif
