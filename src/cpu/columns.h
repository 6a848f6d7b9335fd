/* The minima, maxima or integer sums of a sweep: one column for each line, and a step on all of
 * them at a time. */
#ifndef CUATOM_CPU_COLUMNS_H
#define CUATOM_CPU_COLUMNS_H

#include "cpu/batch.h"

typedef struct cuatom_cpu_columns {
    cuatom_cpu_buffer running;
    cuatom_cpu_buffer beside; /* a key's place, or how often a sum has wrapped round */
    int op;
    bool locate;
    int real_type; /* if not 0, `running` has reals instead of keys: negated, for a maximum */
} cuatom_cpu_columns;

/* `real_type` is 0, or that of the data if every line gets an element and all are selected. */
void cuatom_cpu_open_columns(cuatom_cpu_columns *columns, int op, bool locate, int width,
                             int real_type);

/* Folds a batch that crosses the lines into the columns from `first`. Places must rise, unless
 * the field has `places`. */
void cuatom_cpu_add_to_columns(cuatom_cpu_columns *columns, int first,
                               const cuatom_cpu_batch *batch, int64_t place);

/* Stores the columns' values and locations, of which either may be NULL. False if a sum does not
 * fit. */
bool cuatom_cpu_store_columns(const cuatom_cpu_columns *columns, int width, void *values, int type,
                              int64_t *index, bool fortran);

static inline cuatom_i128 cuatom_cpu_column_sum(const cuatom_cpu_columns *columns, int j) {
    return columns->beside.i64[j] * ((cuatom_i128)1 << 64) + columns->running.i64[j];
}

static inline cuatom_candidate cuatom_cpu_column_best(const cuatom_cpu_columns *columns, int j) {
    const cuatom_cpu_buffer *running = &columns->running;
    const int64_t key = columns->real_type == CUATOM_F64   ? cuatom_key_f64(running->f64[j], 0)
                        : columns->real_type == CUATOM_F32 ? cuatom_key_f32(running->f32[j], 0)
                                                           : running->i64[j];
    return (cuatom_candidate){key, columns->beside.i64[j]};
}

#endif
