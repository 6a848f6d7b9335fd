/* Reads a field a batch at a time, with its mask and filter applied. */
#ifndef CUATOM_CPU_BATCH_H
#define CUATOM_CPU_BATCH_H

#include "cpu/fetch.h"
#include "cpu/forecast.h"
#include "cpu/slabs.h"

enum { CUATOM_CPU_LONGEST_BATCH = 32 * CUATOM_CPU_BATCH };

typedef struct cuatom_cpu_batch {
    cuatom_cpu_span span;
    int type;
    int count;               /* the elements selected */
    const void *x;           /* dense; absolute values where those are asked for */
    const uint8_t *selected; /* 0 or 1 for each element, or NULL when all are selected */
    /* The same for the mask alone. */
    int unmasked_count;
    const uint8_t *unmasked;
    cuatom_cpu_forecast ahead; /* of x, for the loop that takes longest */

    const cuatom_cpu_forecast *beyond; /* if not NULL, the forecast for all of a short line */
    cuatom_cpu_slabs *slabs;           /* if not NULL, `field` and `range` are theirs */
    cuatom_workspace *workspace;
    const cuatom_field *field;
    cuatom_cpu_range range;
    _Alignas(CUATOM_CPU_CACHE_LINE) uint8_t mask_flags[CUATOM_CPU_BATCH], flags[CUATOM_CPU_BATCH];
    cuatom_cpu_buffer gathered, spare;
} cuatom_cpu_batch;

/* Prepares for cuatom_cpu_next to read part of a line. Spoiled values raise no fault if `workspace`
 * is NULL. */
static inline void cuatom_cpu_open(cuatom_cpu_batch *batch, cuatom_workspace *workspace,
                                   const cuatom_field *field, int64_t line,
                                   cuatom_cpu_range range) {
    batch->span = (cuatom_cpu_span){.line = line, .first = range.first};
    batch->beyond = NULL;
    batch->slabs = NULL;
    batch->workspace = workspace;
    batch->field = field;
    batch->range = range;
}

/* The same for one place of several lines. */
static inline void cuatom_cpu_open_across(cuatom_cpu_batch *batch, cuatom_workspace *workspace,
                                          const cuatom_field *field, int64_t place,
                                          cuatom_cpu_range lines) {
    cuatom_cpu_open(batch, workspace, field, place, lines);
    batch->span.crosses = true;
}

/* Has a batch that was just opened read through slabs[part], unless `slabs` is NULL. `out` is
 * NULL for a pass that only reads. */
static inline void cuatom_cpu_use_slabs(cuatom_cpu_batch *batch, cuatom_cpu_slabs *slabs,
                                        int64_t part, const cuatom_operand *out) {
    if (!slabs)
        return;
    batch->slabs = &slabs[part];
    cuatom_cpu_open_slabs(batch->slabs, batch->field, out, &batch->range);
    batch->field = &batch->slabs->field;
}

/* What takes the batch's share of `out`. All is there once cuatom_cpu_next has given false. */
static inline const cuatom_operand *cuatom_cpu_output(const cuatom_cpu_batch *batch,
                                                      const cuatom_operand *out) {
    return batch->slabs ? &batch->slabs->out : out;
}

/* Reads the next batch; false at the end of the range. */
bool cuatom_cpu_next(cuatom_cpu_batch *batch);

/* The same along a line, for callers that need no buffer: batches that are used where they lie grow
 * past CUATOM_CPU_BATCH, long enough to be read in several streams. */
bool cuatom_cpu_next_long(cuatom_cpu_batch *batch);

/* Reads the same span of another field of a pass, and keeps to that field from then on. */
void cuatom_cpu_turn_to(cuatom_cpu_batch *batch, const cuatom_field *field);

/* A long batch has no forecast, and is read in four streams instead. This is the length of each;
 * they leave the batch's last elements, or all of a short batch. */
static inline int cuatom_cpu_stream_length(int length) {
    enum { WHOLE_VECTORS = 16 };
    return length > CUATOM_CPU_BATCH ? length / CUATOM_CPU_STREAMS / WHOLE_VECTORS * WHOLE_VECTORS
                                     : 0;
}

/* Another operand's elements for the batch, of which the call uses the selected ones. */
CUATOM_CPU_TEMPLATE const void *cuatom_cpu_companion(const cuatom_cpu_batch *batch,
                                                     const cuatom_operand *operand,
                                                     cuatom_cpu_buffer *buffer) {
    if (!operand->program)
        return cuatom_cpu_read(operand, batch->span, buffer);
    return cuatom_cpu_fetch(batch->workspace, operand, batch->span, batch->selected, buffer);
}

/* For an operand's elements of the batch: its own, or in `buffer`. Nothing without the operand. */
static inline cuatom_cpu_forecast cuatom_cpu_forecast_beside(const cuatom_cpu_batch *batch,
                                                             const cuatom_operand *operand,
                                                             const void *elements,
                                                             const cuatom_cpu_buffer *buffer) {
    cuatom_cpu_forecast ahead = {.size = 0};
    if (operand)
        cuatom_cpu_foresee(&ahead, operand, &batch->span, elements, buffer);
    return ahead;
}

static inline bool cuatom_cpu_is_selected(const cuatom_cpu_batch *batch, int i) {
    return !batch->selected || batch->selected[i];
}

#endif
