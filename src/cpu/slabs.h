/* For work that must keep to element order, where that jumps about in memory. A *plane* is the
 * elements between two neighbours in memory, and each lies in a cache line of its own. A *slab* is
 * the planes that share those lines. It is transposed to scratch, or from there, at one visit. */
#ifndef CUATOM_CPU_SLABS_H
#define CUATOM_CPU_SLABS_H

#include "cpu/layout.h"
#include "cpu/operations.h"

typedef struct cuatom_cpu_slab {
    const cuatom_operand *given;
    char *room;           /* NULL if the operand is used where it lies */
    int dim;              /* of its walk, the fastest in memory */
    int64_t plane, depth; /* a plane's elements, and the most planes that there is room for */
    cuatom_cpu_range held;
} cuatom_cpu_slab;

/* For one thread. Its `field` and `out` stand in for the job's, at the places that the slabs hold.
 */
typedef struct cuatom_cpu_slabs {
    cuatom_field field;
    cuatom_operand out;
    cuatom_cpu_slab of_x, of_mask, of_out;
    int64_t end;
} cuatom_cpu_slabs;

/* Gives `parts` of them, or NULL where they would not help. `out` may be NULL. */
cuatom_status cuatom_cpu_plan_slabs(cuatom_workspace *workspace, const cuatom_field *field,
                                    const cuatom_operand *out, int64_t parts,
                                    cuatom_cpu_slabs **slabs);

/* Prepares for `range`, which it empties. The field is the one planned for, or lacks its `x`.
 * So is `out`, which must be NULL unless every place of the range will be written. */
void cuatom_cpu_open_slabs(cuatom_cpu_slabs *slabs, const cuatom_field *field,
                           const cuatom_operand *out, cuatom_cpu_range *range);

/* Once all of `range` is read and written, moves it on to the next places. False at the end. */
bool cuatom_cpu_turn_slabs(cuatom_cpu_slabs *slabs, cuatom_cpu_range *range);

#endif
