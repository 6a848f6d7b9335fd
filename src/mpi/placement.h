/* Where a rank's share lies in the global array. */
#ifndef CUATOM_MPI_PLACEMENT_H
#define CUATOM_MPI_PLACEMENT_H

#include "mpi/call.h"
#include "rules/report.h"

#pragma GCC visibility push(hidden)

typedef struct cuatom_placement {
    bool has_block; /* without one, the share stands for the global array */
    int rank;
    int64_t local[CUATOM_MAX_RANK], global[CUATOM_MAX_RANK], offset[CUATOM_MAX_RANK];
} cuatom_placement;

/* Checks the block against a checked x, and demands the same global array of all
 * ranks. */
cuatom_status cuatom_place_share(cuatom_collective *call, const cuatom_view *x, bool fortran,
                                 const cuatom_mpi_block *block, cuatom_placement *placement);

/* The dimensions whose bits are set. */
cuatom_placement cuatom_keep_dimensions(const cuatom_placement *placement, unsigned dimensions);

cuatom_shape cuatom_global_shape(const cuatom_placement *placement, int type, bool fortran);

/* From a place in the share's element order to one in the global array's. */
int64_t cuatom_global_place(const cuatom_placement *placement, int64_t place);

/* The cell for a local minimum or maximum; `location` is as a local call gave it. */
cuatom_cell cuatom_placed_cell(const cuatom_collective *call, const cuatom_placement *placement,
                               int op, int type, cuatom_number value, int64_t location,
                               bool fortran);

#pragma GCC visibility pop

#endif
