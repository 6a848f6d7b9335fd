/* How ranks' results combine.
 *
 * MPI's own minima mishandle NaN and signed zeros, so results travel as cells.
 * A cell names its rule, and one commutative operator merges any array of them. */
#ifndef CUATOM_MPI_CELL_H
#define CUATOM_MPI_CELL_H

#include "rules/order.h"

#pragma GCC visibility push(hidden)

typedef enum cuatom_rule {
    CUATOM_LOWEST_INTEGER, /* `word` is a key */
    CUATOM_LOWEST_REAL,
    CUATOM_ADD_INTEGERS, /* `word` and `index` each add */
    CUATOM_ADD_REALS,    /* `word` is a double's bits */
    CUATOM_UNITE_BITS,   /* of `word` and of `index` */
    CUATOM_NOTICE        /* of a failure: beats other rules, and the lowest owner's wins */
} cuatom_rule;

typedef struct cuatom_cell {
    int64_t word, index;
    int32_t owner; /* the rank that `index` came from */
    int32_t rule;
} cuatom_cell;

/* A rank's result of `op` on data of `type`. A minimum or maximum has an index,
 * which is CUATOM_NOWHERE when nothing was selected. */
cuatom_cell cuatom_cell_of(int op, int type, cuatom_number value, int64_t index, int owner);
cuatom_cell cuatom_empty_cell(int op, int type);
cuatom_number cuatom_cell_value(cuatom_cell cell, int op, int type, bool fortran);
int32_t cuatom_cell_owner(cuatom_cell cell);

/* The lowest key wins, and brings its payload along. */
static inline cuatom_cell cuatom_bid(int64_t key, int64_t payload, int owner) {
    return (cuatom_cell){key, payload, owner, CUATOM_LOWEST_INTEGER};
}

cuatom_cell cuatom_merge(cuatom_cell a, cuatom_cell b);

/* Which NaN an addition keeps depends on the operands' order, and so on the rank. */
static inline int64_t cuatom_bits_of_sum(double sum) {
    return sum == sum ? cuatom_bits_f64(sum) : CUATOM_NAN_BITS_F64;
}

void cuatom_add_arrays(cuatom_number *sums, const cuatom_number *more, int64_t count, bool real);

#pragma GCC visibility pop

#endif
